import json
from importlib import import_module
from pathlib import Path

import pytest

import collapsetheory as ct
from paper_checks import __main__ as runner
from paper_checks import _check, figure1_matrices
from paper_checks._check import Outcome


def test_the_page_lists_every_check_as_it_is_stated_now():
    pytest.importorskip("torch")
    assert runner.PAGE.read_text("utf-8") == runner.page()
    for name in runner.NAMES:
        check = import_module(f"paper_checks.{name}")
        record = json.loads((runner.HERE / "recorded" / f"{name}.json").read_text("utf-8"))
        assert (record["claim"], record["prediction"]) == (check.CLAIM, check.PREDICTION), name


def test_the_verdict_decides_the_exit_status(capsys, monkeypatch):
    assert runner.main(["figure1_*"]) == 0 and "holds" in capsys.readouterr().out
    monkeypatch.setattr(figure1_matrices, "measure", lambda: Outcome(False, "3", "Too few."))
    assert runner.main(["figure1_*"]) == 1 and "FAILS. Too few." in capsys.readouterr().out


def test_kept_runs_are_keyed_by_all_the_source(tmp_path):
    package, checks = tmp_path / "package", tmp_path / "checks"
    files = [package / "deep" / "train.py", package / "atlas.npz", checks / "check.py"]
    for file in [*files, checks / ".runs" / "run.npz"]:
        before = _check.digest(package, checks)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("1")
        created = _check.digest(package, checks)
        file.write_text("2")
        assert len({before, created, _check.digest(package, checks)}) == (3 if file in files else 1)
    assert _check.RUNS.name == _check.digest(Path(ct.__file__).parent, runner.HERE)
