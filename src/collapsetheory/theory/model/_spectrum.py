"""The singular values of a layer, as a solution reports them."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, NamedTuple

import numpy as np

from collapsetheory._core.arrays import FloatArray, IntArray


class Spectrum(NamedTuple):
    """The distinct non-zero singular values of a matrix, largest first.

    Examples:
        >>> spectrum = Spectrum.of([(1.0, 2), (0.0, 4), (3.0, 1)])
        >>> spectrum.rank, spectrum.expand()
        (3, array([3., 1., 1.]))
    """

    values: Annotated[FloatArray, "distinct value"]
    multiplicities: Annotated[IntArray, "distinct value"]

    @classmethod
    def of(cls, pairs: Iterable[tuple[float, float]]) -> "Spectrum":
        """Collect pairs (singular value, multiplicity)."""
        counts: Counter[float] = Counter()
        for value, count in pairs:
            if value > 0 and count > 0:
                counts[float(value)] += round(count)
        values = sorted(counts, reverse=True)
        return cls(np.array(values), np.array([counts[value] for value in values], dtype=int))

    @property
    def rank(self) -> int:
        """The number of non-zero singular values."""
        return int(self.multiplicities.sum())

    def expand(self) -> Annotated[FloatArray, "value"]:
        """Return each value as often as it occurs."""
        return np.repeat(self.values, self.multiplicities)
