"""What is measured in the course of training."""

from dataclasses import dataclass
from typing import Annotated, TypeAlias

import numpy as np

from collapsetheory._core import ranks
from collapsetheory._core.arrays import FloatArray, IntArray

ByRecord: TypeAlias = Annotated[FloatArray, "run", "record"]
ByLayer: TypeAlias = Annotated[FloatArray, "run", "record", "layer"]


@dataclass(frozen=True, eq=False)
class History:
    """Measurements along the way. Axes are run, record, layer; NaN means not measured.

    A run that stopped early has its final state in its last record, at the next of `steps`.

    Attributes:
        steps: The step of each record.
        fit: The first term of the objective.
        penalty: The decay terms.
        rate: The learning rate that led there.
        dnc1: tr Σ_W / tr Σ_B of H1 to HL. It is NaN once a run goes on with class means alone.
        singular_values: Of each layer's class means, K of them, largest first.
        dnc3: The mean cosine from the rows of W_l to the closest class mean of H_l.
    """

    steps: Annotated[IntArray, "record"]
    fit: ByRecord
    penalty: ByRecord
    rate: ByRecord
    dnc1: ByLayer
    singular_values: Annotated[FloatArray, "run", "record", "layer", "class"]
    dnc3: ByLayer

    @classmethod
    def unmeasured(cls, steps: IntArray, runs: int, L: int, K: int) -> "History":
        """Return a history that is all NaN."""
        shape = (runs, len(steps))
        return cls(
            steps,
            fit=np.full(shape, np.nan),
            penalty=np.full(shape, np.nan),
            rate=np.full(shape, np.nan),
            dnc1=np.full((*shape, L), np.nan),
            singular_values=np.full((*shape, L, K), np.nan),
            dnc3=np.full((*shape, L), np.nan),
        )

    @property
    def loss(self) -> ByRecord:
        """The objective."""
        return self.fit + self.penalty

    @property
    def dnc2(self) -> ByLayer:
        """The condition number of each layer's class means."""
        return ranks.condition_number_of(self.singular_values)

    @property
    def rank(self) -> ByLayer:
        """The number of singular values above 1e-3 of the largest."""
        measured = ~np.isnan(self.singular_values[..., 0])
        return np.where(measured, ranks.rank_of(self.singular_values), np.nan)

    @property
    def effective_rank(self) -> ByLayer:
        """The exponential of the singular values' entropy."""
        return ranks.effective_rank_of(self.singular_values)
