"""Equal angles: how unequal the cosines between the centred class means are."""

from numpy.typing import ArrayLike

from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.registry import (
    COLLAPSE_MEASURES,
    SPHERE_GROUP,
    CollapseMeasure,
)
from collapsetheory.measure._collapse.tiles.pairs import PairTile, PairValues
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale


def angle_spread(
    X: ArrayLike, labels: Labels, *, spatial: Spatial | None = None, channel_axis: int | None = None
) -> float:
    """The standard deviation of cos(μ_a − μ, μ_b − μ) over the pairs of distinct classes.

    It is 0 for a simplex, and undefined if a class's mean is the global mean μ. Arguments are as
    in `nc1`.

    Examples:
        >>> square = [[1, 0], [0, 1], [-1, 0], [0, -1]]  # four cosines of 0 and two of −1
        >>> round(angle_spread(square, range(4)) ** 2 * 9, 12)
        2.0
    """
    return labelled(X, labels, spatial, channel_axis).value(ANGLE_SPREAD)


def _from_pairs(pairs: PairTile) -> PairValues:
    return pairs.cosines


ANGLE_SPREAD = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="angle_spread",
        label="spread of the cosines",
        formula="std over pairs of cos(μ_a − μ, μ_b − μ)",
        citation="Papyan et al. 2020",
        scale=MeasureScale(MeasureKind.DISTANCE, 0, 1),
        function=angle_spread,
        from_pairs=_from_pairs,
        summary=lambda cosines: cosines.std,
        of_means=True,
        group=SPHERE_GROUP,
        position=170,
    )
)
