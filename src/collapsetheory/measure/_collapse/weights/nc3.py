"""NC3: whether the classifier is a multiple of the centred class means."""

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.layer import MeasuredLayer, Need
from collapsetheory.measure._collapse.registry import COLLAPSE_MEASURES, CollapseMeasure
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale
from collapsetheory.measure._undefined import UndefinedError


def nc3(
    X: ArrayLike,
    labels: Labels,
    weight: ArrayLike,
    *,
    spatial: Spatial | None = None,
    channel_axis: int | None = None,
) -> float:
    """‖W/‖W‖ − M/‖M‖‖ for the classifier W and the class means M, each less its mean row.

    `weight` is outputs × features, as in ``torch.nn.Linear``. Each label must be its class's
    row number, from 0, as a number or in digits. A row that no label names has no mean to be
    compared with, and does not count. The other arguments are as in `nc1`.

    Examples:
        >>> nc3([[1, 0], [0, 1]], [0, 1], [[2, 0], [0, 2]])
        0.0
    """
    return labelled(X, labels, spatial, channel_axis).value_with_classifier(NC3, weight)


def _from_layer(layer: MeasuredLayer) -> float:
    W, classes = layer.classifier, layer.classes
    if np.array_equal(W.min(axis=0), W.max(axis=0)):
        raise UndefinedError(f"undefined: the classifier of {classes.name} has equal rows")
    mean_row = W.mean(axis=0, dtype=float)
    blocks = classes.blocks()
    weight_norm = np.linalg.norm([np.linalg.norm(W[block] - mean_row) for block in blocks])
    means_norm = np.linalg.norm(classes.centred_norms())
    distances = [
        np.linalg.norm((W[block] - mean_row) / weight_norm - classes.centred(block) / means_norm)
        for block in blocks
    ]
    return float(np.linalg.norm(distances))


NC3 = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="nc3",
        label="NC3",
        formula="‖W/‖W‖ − M/‖M‖‖, each less its mean row",
        citation="Papyan et al. 2020",
        scale=MeasureScale(MeasureKind.DISTANCE, 0, 2),
        function=nc3,
        from_layer=_from_layer,
        needs=(Need.CLASSIFIER,),
        position=50,
    )
)
