"""The class-distance normalised variance: NC1, pair of classes by pair."""

from numpy.typing import ArrayLike

from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.registry import (
    COLLAPSE_MEASURES,
    VARIABILITY_PANEL,
    CollapseMeasure,
)
from collapsetheory.measure._collapse.tiles.pairs import PairTile, PairValues
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale


def cdnv(
    X: ArrayLike, labels: Labels, *, spatial: Spatial | None = None, channel_axis: int | None = None
) -> float:
    """Class-distance normalised variance (Galanti et al. 2022). Arguments are as in `nc1`.

    It is the mean over pairs of classes of (Var_a + Var_b) / (2 ‖μ_a − μ_b‖²), where Var is a
    class's mean squared distance from its mean. It is undefined if two means coincide.

    Examples:
        >>> cdnv([-3, -1, 1, 3], [0, 0, 1, 1])
        0.0625
    """
    return labelled(X, labels, spatial, channel_axis).value(CDNV)


def _from_pairs(pairs: PairTile) -> PairValues:
    halves = pairs.classes.variances / 2
    ratios: PairValues = halves[pairs.first] + halves[pairs.second]
    ratios /= pairs.squared_gaps
    return ratios


CDNV = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="cdnv",
        label="CDNV",
        formula="mean over pairs of (Var_a + Var_b) / (2 ‖μ_a − μ_b‖²)",
        citation="Galanti et al. 2022",
        scale=MeasureScale(MeasureKind.DISTANCE),
        function=cdnv,
        from_pairs=_from_pairs,
        panel=VARIABILITY_PANEL,
        position=30,
    )
)
