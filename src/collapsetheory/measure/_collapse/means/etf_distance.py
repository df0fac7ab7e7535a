"""NC2: how far the centred class means are from a regular simplex."""

import math

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.directions import direction_distance, projection_distance
from collapsetheory.measure._collapse.layer import MeasuredLayer
from collapsetheory.measure._collapse.registry import (
    COLLAPSE_MEASURES,
    DISTANCE_PANEL,
    CollapseMeasure,
)
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale


def etf_distance(
    X: ArrayLike, labels: Labels, *, spatial: Spatial | None = None, channel_axis: int | None = None
) -> float:
    """‖G/‖G‖ − (I − J/K)/√(K−1)‖ for the Gram matrix G of the centred class means.

    It is 0 for a simplex equiangular tight frame, so also for an orthogonal frame and for any
    two classes. J is all ones. Arguments are as in `nc1`.

    Examples:
        >>> round(etf_distance([[2, 0], [-1, 3**0.5], [-1, -(3**0.5)]], [0, 1, 2]), 12)
        0.0
    """
    return labelled(X, labels, spatial, channel_axis).value(ETF_DISTANCE)


def _from_layer(layer: MeasuredLayer) -> float:
    layer.classes.check_distinct()
    K = layer.classes.K
    if layer.classes.width < K:
        return projection_distance(layer.grams.centred, rank=K - 1)
    return direction_distance(layer.grams.centred, np.eye(K) - 1 / K)


ETF_DISTANCE = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="etf_distance",
        label="to a simplex ETF",
        formula="‖G/‖G‖ − (I − J/K)/√(K−1)‖ for G = MMᵀ, M centred",
        citation="the geometry of Papyan et al. 2020",
        scale=MeasureScale(MeasureKind.DISTANCE, 0, math.sqrt(2)),
        function=etf_distance,
        from_layer=_from_layer,
        of_means=True,
        panel=DISTANCE_PANEL,
        position=130,
    )
)
