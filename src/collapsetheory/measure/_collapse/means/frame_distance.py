"""How far the class means are from an orthogonal frame, the geometry of deep neural collapse."""

import math

from numpy.typing import ArrayLike

from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.directions import projection_distance
from collapsetheory.measure._collapse.layer import MeasuredLayer
from collapsetheory.measure._collapse.registry import (
    COLLAPSE_MEASURES,
    DISTANCE_PANEL,
    CollapseMeasure,
)
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale


def frame_distance(
    X: ArrayLike, labels: Labels, *, spatial: Spatial | None = None, channel_axis: int | None = None
) -> float:
    """‖G/‖G‖ − I/√K‖ for the Gram matrix G of the uncentred class means, in Frobenius norms.

    It is 0 for orthogonal means of equal length. Arguments are as in `nc1`.

    Examples:
        >>> frame_distance([[2, 0], [0, 2]], [0, 1])
        0.0
    """
    return labelled(X, labels, spatial, channel_axis).value(FRAME_DISTANCE)


def _from_layer(layer: MeasuredLayer) -> float:
    layer.classes.check_nonzero()
    return projection_distance(layer.grams.uncentred, rank=layer.classes.K)


FRAME_DISTANCE = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="frame_distance",
        label="to an orthogonal frame",
        formula="‖G/‖G‖ − I/√K‖ for G = MMᵀ",
        citation="the geometry of Súkeník et al. 2024",
        scale=MeasureScale(MeasureKind.DISTANCE, 0, math.sqrt(2)),
        function=frame_distance,
        from_layer=_from_layer,
        of_means=True,
        panel=DISTANCE_PANEL,
        position=120,
    )
)
