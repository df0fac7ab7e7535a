"""How unequal the terms of the hyperspherical energy are, from pair to pair."""

from numpy.typing import ArrayLike

from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.means.uniformity import log_inverse_chords
from collapsetheory.measure._collapse.registry import (
    COLLAPSE_MEASURES,
    SPHERE_GROUP,
    CollapseMeasure,
)
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale


def uniformity_spread(
    X: ArrayLike, labels: Labels, *, spatial: Spatial | None = None, channel_axis: int | None = None
) -> float:
    """The standard deviation of the terms whose mean is `uniformity`, with the same arguments.

    Examples:
        >>> triangle = [[2, 0], [-1, 3**0.5], [-1, -(3**0.5)]]
        >>> round(uniformity_spread(triangle, range(3)), 12)
        0.0
    """
    return labelled(X, labels, spatial, channel_axis).value(UNIFORMITY_SPREAD)


UNIFORMITY_SPREAD = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="uniformity_spread",
        label="spread of the energy",
        formula="std over pairs of −log ‖u_a − u_b‖",
        citation="Liu et al. 2023",
        scale=MeasureScale(MeasureKind.DISTANCE),
        function=uniformity_spread,
        from_pairs=log_inverse_chords,
        summary=lambda energies: energies.std,
        of_means=True,
        group=SPHERE_GROUP,
        position=190,
    )
)
