"""A new experiment is one class, which every part of the package then finds."""

from dataclasses import dataclass

import pytest

from collapsetheory._core.errors import InputError
from collapsetheory.cli import main
from collapsetheory.networks import Degradation, Experiment, load_result, preset, run_experiment
from collapsetheory.networks._settings import Positive
from collapsetheory.networks.experiments.base import EXPERIMENTS, draw_intervals, registered


@dataclass(frozen=True, kw_only=True)
class Counting(Experiment):
    name = "counting"
    citation = "nobody"
    factors: tuple[Positive, ...] = (1.0,)

    @classmethod
    def presets(cls):
        return {"quick": cls(steps=1, per_class=2)}

    def run(self, trial):
        count = len(trial.data.train.labels)
        trial.scores["images"] = {"count": sum(self.factors) * count + trial.seed}

    def draw(self, figure, findings):
        draw_intervals(figure.subplots(), findings, ["images"], "count")


@pytest.fixture
def counting():
    yield registered(Counting)
    del EXPERIMENTS["counting"]


def test_the_command_runs_saves_and_draws_a_new_experiment(counting, mnist, tmp_path):
    line = ["experiment", "counting", "--data", str(mnist), "--out", str(tmp_path)]
    assert main([*line, "--set", "factors=2,3"]) == 0
    result = load_result(tmp_path / "counting-quick.npz")
    assert result.settings == counting(steps=1, per_class=2, factors=(2, 3))
    assert result.scores["images"]["count"].tolist() == [100, 101, 102]
    assert "After nobody." in (tmp_path / "counting-quick.md").read_text("utf-8")
    assert (tmp_path / "counting-quick.png").stat().st_size > 5000


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"factors": [1, 0]}, "factors must be a finite number above 0"),
        ({"factors": 2}, "factors must be a list"),
        ({"size": 3}, "size must be a whole number from 4"),
        ({"batch": 1}, "batch must be a whole number of at least 2"),
        ({"decay": "linear"}, "decay must be one of"),
        ({"dataset": "svhn"}, "dataset must be one of"),
    ],
)
def test_its_fields_are_checked_by_their_types(counting, changes, message):
    with pytest.raises(InputError, match=message):
        preset("counting", **changes)


def test_a_subclass_is_never_run_as_its_parent(mnist):
    class Edited(Degradation):
        pass

    with pytest.raises(InputError, match="name of its own"):
        run_experiment(Edited(steps=1), mnist)
    with pytest.raises(InputError, match="is that of Degradation"):
        registered(Edited)
