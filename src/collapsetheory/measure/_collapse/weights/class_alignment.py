"""Whether each row of the classifier points along its own class's centred mean."""

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.classes import ClassValues
from collapsetheory.measure._collapse.directions import direction_lengths
from collapsetheory.measure._collapse.layer import MeasuredLayer, Need
from collapsetheory.measure._collapse.registry import (
    BY_CLASS_GROUP,
    COLLAPSE_MEASURES,
    CollapseMeasure,
)
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale
from collapsetheory.measure._undefined import UndefinedError


def class_alignment(
    X: ArrayLike,
    labels: Labels,
    weight: ArrayLike,
    *,
    spatial: Spatial | None = None,
    channel_axis: int | None = None,
) -> float:
    """The mean over classes of cos(w_c, μ_c − μ). Arguments are as in `nc3`.

    Unlike `nc3`, it takes the rows w_c as they are, and ignores their lengths. It is undefined if
    a row or a centred mean is zero.

    Examples:
        >>> class_alignment([[-1, 0], [1, 0]], [0, 1], [[-3, 0], [0, 5]])  # cosines 1 and 0
        0.5
    """
    features = labelled(X, labels, spatial, channel_axis)
    return features.value_with_classifier(CLASS_ALIGNMENT, weight)


def _from_classes(layer: MeasuredLayer) -> ClassValues:
    W, classes = layer.classifier, layer.classes
    lengths = direction_lengths(classes)
    products, row_norms = np.empty((2, classes.K))
    for block in classes.blocks():
        rows = W[block].astype(float)
        products[block] = np.vecdot(rows, classes.centred(block))
        row_norms[block] = np.linalg.norm(rows, axis=1)
    if not row_norms.all():
        raise UndefinedError(
            f"undefined: the classifier of {classes.name} has a row of zeros for class "
            f"{classes.labels[row_norms.argmin()].item()!r}"
        )
    cosines: ClassValues = np.clip(products / row_norms / lengths, -1.0, 1.0)
    return cosines


CLASS_ALIGNMENT = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="class_alignment",
        label="alignment by class",
        formula="mean over classes of cos(w_c, μ_c − μ)",
        citation="Wu and Papyan 2024",
        scale=MeasureScale(MeasureKind.SIMILARITY, -1, 1),
        function=class_alignment,
        from_classes=_from_classes,
        needs=(Need.CLASSIFIER,),
        group=BY_CLASS_GROUP,
        position=200,
    )
)
