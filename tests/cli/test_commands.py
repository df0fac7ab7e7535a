"""The commands that need torch."""

import subprocess
import sys
from pathlib import Path

import pytest

import collapsetheory as ct
from tests.oracles import close


def test_train(run, refusal):
    pytest.importorskip("torch")
    line = "train --L 2 --K 2 --n 3 --weight-decay 0.02 --runs 3 --out ."
    assert "optimum" in run(f"{line} --steps 2500").out and Path("training.png").exists()
    assert ct.Runs.load("runs.npz").losses.min() == close(ct.dnc(ct.DUFM(2, 2, 3, 0.02)).loss, 1e-5)
    assert "other steps" in refusal(line)


def test_train_takes_every_variant_and_solve_refuses_what_it_cannot_state(run, refusal):
    pytest.importorskip("torch")
    problem = (
        "--L 2 --K 3 --residual --layer-norm --layer-norm-eps 1e-3 --hidden-bias --feature-decay 0 "
        "--activation leaky-relu --negative-slope 0.2 --label-smoothing 0.1"
    )
    assert "No closed form" in run(f"train {problem} --runs 1 --steps 200 --out .").out
    p = ct.Runs.load("runs.npz").problem(0)
    assert p.architecture == (2, 0.2, True, 1e-3, range(1, 2)) and p.label_smoothing == 0.1
    assert "layer_norm=True" in refusal(f"solve {problem}")


def test_train_replaces_runs_only_when_asked_and_only_with_results(run, refusal):
    pytest.importorskip("torch")
    line = "train --L 2 --K 2 --runs 1 --steps 200 --out ."
    run(f"{line} --seed 1")
    assert "other seeds" in refusal(f"{line} --seed 2")
    assert "every run diverged" in refusal(f"{line} --lr 1000 --overwrite")
    assert ct.Runs.load("runs.npz").plan.seeds == (1,) and Path("training.png").exists()
    run(f"{line} --seed 2 --overwrite")
    assert ct.Runs.load("runs.npz").plan.seeds == (2,)
    assert [path.name for path in Path().glob("*.npz")] == ["runs.npz"]


@pytest.mark.parametrize("line", ["train --L 2 --K 2", "multiview", "experiment noise"])
def test_without_torch_the_extra_is_named(line, tmp_path):
    code = (
        "import sys; sys.modules['torch'] = None; from collapsetheory.cli import main; exit(main())"
    )
    command = [sys.executable, "-c", code, *line.split()]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 2 and ".[torch]" in result.stderr
