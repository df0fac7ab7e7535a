"""Lengths in the metric Σ_B⁺ / K, in which each direction of the means has the same spread."""

from typing import Annotated

from collapsetheory._core.arrays import FloatArray
from collapsetheory.measure._collapse.classes import triangular_factor
from collapsetheory.measure._collapse.gathering.place import Placed
from collapsetheory.measure._collapse.layer import MeasuredLayer
from collapsetheory.measure._spans import spans

_PANEL_AXES = 96  # narrower panels would skip more zeros, but their products run more slowly


def whitening(layer: MeasuredLayer) -> Annotated[FloatArray, "feature", "axis"]:
    """T with TTᵀ = Σ_B⁺ / K, without spreads that are at most the tolerance times the largest."""
    spreads, axes = layer.grams.span()
    return axes / spreads


class WhitenedLengths:
    """Takes ‖rT‖² of many rows r, in their place.

    A rotation leaves those lengths alone and makes T lower triangular. With as many classes as
    features, skipping its zeros nearly halves the work.
    """

    def __init__(self, layer: MeasuredLayer) -> None:
        self._place = layer.classes.place
        T = whitening(layer)
        panels = spans(T.shape[1], _PANEL_AXES)
        if len(panels) > 1:
            T = triangular_factor(T.T).T
        placed = self._place.put(T)
        self._panels = [(panel.start, placed[panel.start :, panel]) for panel in panels]

    def squared(self, rows: Annotated[Placed, "sample", "feature"]) -> Annotated[Placed, "sample"]:
        """‖rT‖² for each row."""
        squares = self._place.zeros((len(rows),))
        for start, panel in self._panels:
            whitened = rows[:, start:] @ panel
            squares += self._place.xp.linalg.vecdot(whitened, whitened)
        return squares
