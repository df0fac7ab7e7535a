"""Whether the classifier's scores on the centred class means form a simplex."""

import math

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.rounding import DOUBLE_EPS, Matrix
from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.classes import (
    CLASSES_IN_A_PRODUCT,
    ClassStatistics,
    triangular_factor,
)
from collapsetheory.measure._collapse.classifier import Weight
from collapsetheory.measure._collapse.directions import direction_distance
from collapsetheory.measure._collapse.layer import MeasuredLayer, Need
from collapsetheory.measure._collapse.registry import (
    BY_CLASS_GROUP,
    COLLAPSE_MEASURES,
    CollapseMeasure,
)
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale
from collapsetheory.measure._spans import spans
from collapsetheory.measure._undefined import UndefinedError


def self_duality(
    X: ArrayLike,
    labels: Labels,
    weight: ArrayLike,
    *,
    spatial: Spatial | None = None,
    channel_axis: int | None = None,
) -> float:
    """‖S/‖S‖ − (I − J/K)/√(K−1)‖ for the scores S = WMᵀ of the centred class means M.

    Unlike `nc3`, it is 0 for any classifier that undoes the means' shape, whatever that is. It is
    undefined if all the scores are zero. Arguments are as in `nc3`.

    Examples:
        >>> X, W = [[1, 0], [0, 2], [0, 0]], [[2, 0], [0, 1], [-2, -1]]
        >>> round(self_duality(X, range(3), W), 12)
        0.0
    """
    return labelled(X, labels, spatial, channel_axis).value_with_classifier(SELF_DUALITY, weight)


def _from_layer(layer: MeasuredLayer) -> float:
    W, classes = layer.classifier, layer.classes
    K = classes.K
    if classes.width >= K - 1:
        W = W.astype(float, copy=False)
        scores = W @ classes.centred_means().T
        _check_not_zero(float(np.linalg.norm(scores)), W, classes)
        return direction_distance(scores, np.eye(K) - 1 / K)

    # The scores have too low a rank to be near a simplex, so their trace and norm tell enough.
    root: Matrix = np.zeros((0, classes.width))  # R with RᵀR = WᵀW
    blocks = spans(K, CLASSES_IN_A_PRODUCT)
    for block in blocks:
        root = triangular_factor(np.vstack([root, W[block]]))
    trace = sum(np.vdot(W[block], classes.centred(block)) for block in blocks)
    norm = math.hypot(*(np.linalg.norm(classes.centred(block) @ root.T) for block in blocks))
    _check_not_zero(norm, root, classes)
    return math.sqrt(2 - 2 * trace / (norm * math.sqrt(K - 1)))


def _check_not_zero(score_norm: float, W: Weight, classes: ClassStatistics) -> None:
    largest_possible = float(np.linalg.norm(W)) * np.linalg.norm(classes.centred_norms())
    if score_norm <= classes.width * DOUBLE_EPS * largest_possible:
        raise UndefinedError(
            f"undefined: the classifier of {classes.name} gives every class mean the same scores"
        )


SELF_DUALITY = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="self_duality",
        label="self-duality error",
        formula="‖S/‖S‖ − (I − J/K)/√(K−1)‖ for S = WMᵀ, M centred",
        citation="Kothapalli 2023",
        scale=MeasureScale(MeasureKind.DISTANCE, 0, 2),
        function=self_duality,
        from_layer=_from_layer,
        needs=(Need.CLASSIFIER,),
        group=BY_CLASS_GROUP,
        position=205,
    )
)
