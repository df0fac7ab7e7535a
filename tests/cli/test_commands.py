import subprocess
import sys
from pathlib import Path

import pytest

import collapsetheory as ct
from collapsetheory.cli import main
from tests.oracles import close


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
