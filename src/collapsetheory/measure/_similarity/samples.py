"""The two sides of a comparison, while their samples are at hand."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from collapsetheory.measure._input import FeatureMatrix, LayerFeatures

Before = TypeVar("Before")
After = TypeVar("After")

_NEARLY_CONSTANT = 1e-6  # a column whose first value is this near its mean may be constant


class PairedSamples(NamedTuple):
    """Two lists of layers on the same samples. Both may be one list, whose work is shared."""

    first: Sequence[LayerFeatures]
    second: Sequence[LayerFeatures]

    @property
    def size(self) -> int:
        """The number of samples."""
        return len(self.first[0].rows)

    @property
    def layers(self) -> Sequence[LayerFeatures]:
        """Every layer once. The first side is at the start, and the second at the end."""
        return self.first if self.second is self.first else [*self.first, *self.second]


def on_both_sides(
    function: Callable[[Before], After], first: Sequence[Before], second: Sequence[Before]
) -> tuple[list[After], list[After]]:
    """Apply a function to each layer of two sides, and only once if they are one list."""
    results = [function(layer) for layer in first]
    return results, results if second is first else [function(layer) for layer in second]


def centred(rows: FeatureMatrix) -> FeatureMatrix:
    """Return the samples less their mean, in float64. A constant column becomes exactly zero."""
    result = rows.astype(float, order="C")
    mean = np.ones(len(result)) @ result / len(result)
    start = result[0]
    suspects = np.flatnonzero(np.abs(mean - start) <= _NEARLY_CONSTANT * np.abs(mean))
    mean[suspects] = start[suspects] + np.mean(result[:, suspects] - start[suspects], axis=0)
    result -= mean
    return result
