import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import collapsetheory as ct
from paper_checks import catalogue, records
from paper_checks.__main__ import main
from paper_checks.check import Outcome
from paper_checks.shared import kept_runs

CHECKS = Path(catalogue.__file__).parent


def test_the_page_shows_the_record_of_every_check_under_its_own_anchor():
    page = records.PAGE.read_text("utf-8")
    assert page == records.page()
    assert sorted(path.stem for path in records.RECORDED.iterdir()) == catalogue.NAMES
    papers, findings = page.split(f"\n## {catalogue.FINDINGS.heading}\n")
    for name in catalogue.NAMES:
        part = findings if name in catalogue.FINDINGS.names else papers
        assert part.count(f"\n### {name}\n") == page.count(f"# {name}\n") == 1


def test_every_check_imports_and_states_what_is_recorded():
    pytest.importorskip("torch")
    for name, record in records.recorded().items():
        check = catalogue.load(name)
        assert record[:3] == (check.SOURCE, check.CLAIM, check.PREDICTION), name
        assert callable(check.measure)


@pytest.mark.parametrize(
    "name", ["families_rate", "figure1_matrices", "figure3_ratio", "theorem5_rate"]
)
def test_a_quick_check_gives_what_is_recorded(name):
    assert records.run(catalogue.load(name)) == records.recorded()[name]


def test_no_check_leans_on_the_default_rate():
    calls = []
    for path in CHECKS.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "ct.train":
                calls.append(node)
                assert "lr" in [keyword.arg for keyword in node.keywords], path
    assert calls


def test_the_verdict_decides_the_exit_status(capsys, monkeypatch):
    assert main(["figure1_*"]) == 0 and "holds" in capsys.readouterr().out
    check = catalogue.load("figure1_matrices")
    monkeypatch.setattr(check, "measure", lambda: Outcome(False, "3", "Too few."))
    assert main(["figure1_*", "figure3_ratio"]) == 1
    assert "FAILS. Too few." in capsys.readouterr().out


def test_names_are_listed_and_an_unknown_one_is_refused(capsys):
    assert main(["--list", "theorem5_*", "theorem5_rate"]) == 0
    assert capsys.readouterr().out.split() == ["theorem5_rate", "theorem5_regions"]
    with pytest.raises(SystemExit, match="2"):
        main(["theorem6"])
    assert "no check is named 'theorem6'" in capsys.readouterr().err


def test_a_check_that_cannot_run_keeps_its_record_and_stops_no_other(tmp_path, capsys, monkeypatch):
    def lacks_its_data():
        raise ct.InputError("no images here")

    before = records.recorded()
    monkeypatch.setattr(records, "RECORDED", shutil.copytree(records.RECORDED, tmp_path / "json"))
    monkeypatch.setattr(records, "PAGE", tmp_path / "page.md")
    monkeypatch.setattr(catalogue.load("figure1_matrices"), "measure", lacks_its_data)
    monkeypatch.setattr(catalogue.load("figure3_ratio"), "measure", lambda: Outcome(True, "Anew."))
    assert main(["figure1_matrices", "figure3_ratio", "--record"]) == 2
    assert "error in figure1_matrices: no images here" in capsys.readouterr().err
    changed = before["figure3_ratio"]._replace(measurement="Anew.")
    assert records.recorded() == before | {"figure3_ratio": changed}
    assert "- **Measurement:** Anew.\n" in records.PAGE.read_text("utf-8")


def test_a_console_without_greek_letters_gets_the_result():
    command = [sys.executable, "-m", "paper_checks", "families_rate"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, cwd=CHECKS.parent, env=environment, capture_output=True)
    assert done.returncode == 0 and rb"\u03ba/K" in done.stdout


@pytest.mark.parametrize(
    ("name", "matters"),
    [
        ("package/deep/train.py", True),
        ("package/atlas.npz", True),
        ("checks/check.py", True),
        ("checks/.runs/run.npz", False),
        ("checks/recorded/check.json", False),
    ],
)
def test_kept_runs_are_keyed_by_the_source_and_not_by_results(name, matters, tmp_path):
    folders = tmp_path / "package", tmp_path / "checks"
    file = tmp_path / name
    digests = {kept_runs.digest(*folders)}
    file.parent.mkdir(parents=True)
    for content in ("1", "2"):
        file.write_text(content)
        digests.add(kept_runs.digest(*folders))
    assert len(digests) == (3 if matters else 1)


def test_runs_are_kept_under_the_digest_of_the_package_and_the_checks():
    digest = kept_runs.digest(Path(ct.__file__).parent, CHECKS)
    assert kept_runs.checkpoint("any") == CHECKS / ".runs" / digest / "any.npz"
