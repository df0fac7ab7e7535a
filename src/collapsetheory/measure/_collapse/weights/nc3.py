"""NC3: whether the classifier is a multiple of the centred class means."""

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.classifier import read_classifier
from collapsetheory.measure._collapse.directions import direction_distance
from collapsetheory.measure._collapse.layer import LayerReaders, MeasuredLayer, Need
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
    features = labelled(X, labels, spatial, channel_axis)
    classifier = read_classifier(weight, None, features.classes)
    return features.value(NC3, readers=LayerReaders(classifier=classifier.class_rows))


def _from_layer(layer: MeasuredLayer) -> float:
    W = layer.classifier
    if np.all(W[0] == W):
        raise UndefinedError(f"undefined: the classifier of {layer.classes.name} has equal rows")
    return direction_distance(W - W.mean(axis=0), layer.classes.centred_means())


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
