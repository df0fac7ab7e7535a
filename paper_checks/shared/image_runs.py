"""The experiments on real images that several checks read: the quick presets, on seeds from 0 up.

The presets were tuned on seeds from 100 up. The environment variable FASHION_MNIST names the folder
of the images; its default is where Debian's dataset-fashion-mnist puts them. Nothing is downloaded.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, NamedTuple, TypeAlias

from collapsetheory import networks
from collapsetheory._core.arrays import FloatArray
from collapsetheory.sweep import sweep
from paper_checks.check import Outcome
from paper_checks.shared.kept_runs import RUNS
from paper_checks.shared.wording import interval, seed_range

BySeed: TypeAlias = Annotated[FloatArray, "seed"]
Pairs: TypeAlias = Sequence[tuple[str, str]]  # names of models, the one claimed higher first

_DEBIAN_FOLDER = "/usr/share/datasets/fashion-mnist"


class Gains(NamedTuple):
    """Differences between models: whether each is clearly positive, and their sizes in words."""

    are_clear: bool
    text: str


@dataclass(frozen=True)
class QuickPreset:
    """One experiment's quick preset on Fashion-MNIST. It trains when it is first read."""

    experiment: str
    seeds: range

    @cached_property
    def result(self) -> networks.Result:
        return networks.run_experiment(
            networks.preset(self.experiment, "quick"),
            os.environ.get("FASHION_MNIST", _DEBIAN_FOLDER),
            seeds=self.seeds,
            checkpoints=RUNS / "networks" / "checkpoints",
            runner=partial(sweep, folder=RUNS / "networks", executor=1),
        )

    @property
    def setting(self) -> str:
        """What was run, in words."""
        return f"Fashion-MNIST, quick preset, {seed_range(self.seeds)}"

    def scores(self, measure: str) -> dict[str, BySeed]:
        """Return one measure of every model that has it."""
        return {model: row[measure] for model, row in self.result.scores.items() if measure in row}

    def gains(self, measure: str, pairs: Pairs) -> Gains:
        """Return how far the first model of each pair scores above the second, seed by seed."""
        scores = self.scores(measure)
        clear, parts = [], []
        for higher, lower in pairs:
            difference = scores[higher] - scores[lower]
            clear.append(clearly_positive(difference))
            parts.append(f"[{higher}] − [{lower}] = {interval(difference, 2)}")
        return Gains(all(clear), f"{measure}: {'; '.join(parts)}")

    def outcome_of_gains(self, measure: str, pairs: Pairs, cause: str = "") -> Outcome:
        """Judge the prediction that every one of `gains` has a 95% interval above 0."""
        gains = self.gains(measure, pairs)
        return Outcome(gains.are_clear, f"{gains.text} ({self.setting}).", cause)


COLLAPSE = QuickPreset("collapse", range(3))
DEGRADATION = QuickPreset("degradation", range(3))
NOISE = QuickPreset("noise", range(3))
DISTILLATION = QuickPreset("distillation", range(5))


def clearly_positive(values: BySeed) -> bool:
    """Whether the 95% Student interval of the mean lies above zero."""
    return bool(values.mean() > networks.half_interval(values))
