"""Whether a layer varies at all. One that does not has no similarity, under any measure."""

import numpy as np

from collapsetheory.measure._input import FeatureMatrix, LayerFeatures
from collapsetheory.measure._spans import CACHED_VALUES, spans

_FIRST_LOOK = 4  # so many samples settle it for nearly every layer


def constant_reason(name: str) -> str:
    """Why a constant layer has no similarity."""
    return f"undefined: {name} is the same for every sample"


class VariationWatch:
    """Watches the batches of one layer for a sample that differs from the first beyond rounding."""

    def __init__(self, layer: LayerFeatures) -> None:
        self.name = layer.name
        self.varies = False
        self._first = layer.rows[0].astype(float)
        self._rounding = 2 * layer.precision.errors(np.abs(self._first))

    def add(self, rows: FeatureMatrix) -> None:
        """Look through a batch, as far as need be."""
        if self.varies:
            return
        if self._differ(rows[:_FIRST_LOOK]):
            self.varies = True
        else:
            strips = spans(len(rows), CACHED_VALUES // rows.shape[1])
            self.varies = any(self._differ(rows[strip]) for strip in strips)

    def _differ(self, rows: FeatureMatrix) -> bool:
        return bool((np.abs(rows - self._first) > self._rounding).any())
