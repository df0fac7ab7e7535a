"""What the seeds of an experiment measured, side by side."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray

# By model, then by the name of what was measured.
ArraysByModel: TypeAlias = dict[str, dict[str, Annotated[FloatArray, "seed", "..."]]]


@dataclass(frozen=True, eq=False)
class Findings:
    """The numbers that an experiment draws. The attributes are those of `Result`."""

    seeds: tuple[int, ...]
    scores: ArraysByModel
    curves: ArraysByModel

    def across(self, models: Iterable[str], measure: str) -> Annotated[FloatArray, "seed", "model"]:
        """Return one score of several models."""
        return np.array([self.scores[model][measure] for model in models]).T
