import csv
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import collapsetheory as ct
from collapsetheory.cli import main
from tests.oracles import close, incidence


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(line):
        try:
            status = main(line.split())
        except SystemExit as stop:
            status = stop.code
        return status, "".join(capsys.readouterr())

    return call


def test_the_script_writes_the_map(tmp_path):
    script = Path(__file__).parents[2] / "scripts" / "phase_map.py"
    command = [sys.executable, script, "--L", "2,3..4", "--K", "4..12", "--out", tmp_path]
    assert "Theorem 5 holds" in subprocess.check_output(command, text=True)
    with (tmp_path / "phase_map.csv").open() as file:
        rows = {(int(row["L"]), int(row["K"])): row for row in csv.DictReader(file)}
    assert len(rows) == 27
    for cell, row in rows.items():
        losses = [solve(ct.DUFM(*cell)).loss for solve in (ct.dnc, ct.srg, ct.best_known)]
        assert [float(row[name]) for name in ("dnc", "srg", "best")] == close(losses, 1e-13)
    assert [rows[cell]["winner"] for cell in ((2, 6), (3, 6), (4, 6))] == ["tie", "dnc", "srg"]
    assert (rows[3, 7]["proved"], rows[3, 7]["dnc_not_optimal"]) == ("False", "True")
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".csv", ".pdf", ".png", ".tex"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize(
    "options", ["--L 2..9 --K 4..50", "--L 4 --K 6..9 --weight-decay 1e-3,0.5"]
)
def test_the_table_compiles_and_fits_the_page(run, options):
    assert run(f"phase-map {options} --out .")[0] == 0
    Path("a.tex").write_text(
        r"\documentclass{article}\begin{document}\input{phase_map}\end{document}"
    )
    assert b"Overfull" not in subprocess.check_output(["pdflatex", "-halt-on-error", "a.tex"])


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("--L 4 --K 6..20 --weight-decay 1e-3..1e-1", "both are zero"),
        ("--L 3 --K 9 --loss cross-entropy", "SRG wins 1 of 1"),
        ("--L 3..4 --K 101..600", "too large for a LaTeX table"),
        ("--L 4 --K 10 --weight-decay 5", "not tested"),
    ],
)
def test_other_maps(run, options, text):
    status, output = run(f"phase-map {options}")
    assert status == 0 and text in output


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("phase-map --weight-decay -1", "above 0"),
        ("phase-map --weight-decay nan", "got nan"),
        ("phase-map --feature-decay 0", "above 0"),
        ("phase-map --L 3.5", "whole numbers"),
        ("phase-map --K 2..9", "K >= 4"),
        ("phase-map --L 8..3", "write 3..8"),
        ("phase-map --K 4..99999999999", "take fewer"),
        ("phase-map --L 3..900 --K 4..9000", "cells"),
        ("phase-map --weight-decay 1e-3..1e-2", "not both"),
        ("phase-map --out file/folder", "cannot write"),
        ("solve --L 2 --K 3 --n 1,2,3", "ct.train"),
        ("verify file", "refused"),
        ("certify --L 3 --K 4 --means file", "cannot read"),
    ],
)
def test_bad_input_gets_a_message(run, line, message):
    Path("file").touch()
    status, output = run(line)
    assert status == 2 and message in output and not list(Path().glob("results/*/*"))


def test_solve(run):
    status, output = run("solve --L 4 --K 10 --n 50 --weight-decay 0.004 --digits 25")
    assert status == 0 and "0.1748260226723609933891552" in output and r"\min_{u \ge 0}" in output
    assert "Zhu et al." in run("solve --L 1 --K 3 --loss cross-entropy")[1]


def test_certify_then_verify(run):
    B = incidence(5)
    np.savez("means.npz", B, 1 - B.T @ B)
    assert run("certify --L 3 --K 10 --means means.npz --out .")[0] == 0
    status, output = run("verify L3-K10-yours.json")
    assert status == 0 and "0.92343743" in output and "DNC is not optimal" in output


def test_train(run):
    pytest.importorskip("torch")
    status, output = run(
        "train --L 2 --K 2 --n 3 --weight-decay 0.02 --runs 3 --steps 2500 --out ."
    )
    assert status == 0 and "optimum" in output and Path("training.png").exists()
    assert ct.Runs.load("runs.npz").losses.min() == close(ct.dnc(ct.DUFM(2, 2, 3, 0.02)).loss, 1e-5)
    assert "other steps" in run("train --L 2 --K 2 --n 3 --weight-decay 0.02 --runs 3 --out .")[1]


@pytest.mark.parametrize("line", ["train --L 2 --K 2", "multiview", "experiment noise"])
def test_without_torch_the_extra_is_named(line, tmp_path):
    code = (
        "import sys; sys.modules['torch'] = None; from collapsetheory.cli import main; exit(main())"
    )
    command = [sys.executable, "-c", code, *line.split()]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 2 and ".[torch]" in result.stderr
