"""NC5: whether the class means are orthogonal to the mean of data from outside the classes."""

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.classes import ClassValues
from collapsetheory.measure._collapse.layer import MeasuredLayer, Need
from collapsetheory.measure._collapse.registry import (
    BY_CLASS_GROUP,
    COLLAPSE_MEASURES,
    CollapseMeasure,
)
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale
from collapsetheory.measure._undefined import UndefinedError


def outside_cosine(
    X: ArrayLike,
    labels: Labels,
    outside: ArrayLike,
    *,
    spatial: Spatial | None = None,
    channel_axis: int | None = None,
) -> float:
    """The mean over classes of |cos(μ_c, m)|, for the mean m of the samples `outside`.

    Neither is centred, and it is undefined if one is zero. `outside` is laid out as X is, with any
    number of samples. The other arguments are as in `nc1`.

    Examples:
        >>> outside_cosine([[1, 0], [0, 1]], [0, 1], [[0, -1], [0, -3]])  # cosines 0 and −1
        0.5
    """
    return labelled(X, labels, spatial, channel_axis, outside).value(OUTSIDE_COSINE)


def _from_classes(layer: MeasuredLayer) -> ClassValues:
    classes, outside = layer.classes, layer.outside
    for each in (classes, outside):
        shortest = np.array([each.norms.argmin()])
        if each.cancel(shortest, np.ones(1), centred=False):
            raise UndefinedError(f"undefined: a mean is zero in {each.name}, and has no direction")
    direction = outside.means[0] / outside.norms[0]
    cosines: ClassValues = np.minimum(np.abs(classes.means @ direction) / classes.norms, 1.0)
    return cosines


OUTSIDE_COSINE = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="outside_cosine",
        label="to outside data",
        formula="mean over classes of |cos(μ_c, m)|, for the mean m of outside data",
        citation="Ammar et al. 2024",
        scale=MeasureScale(MeasureKind.DISTANCE, 0, 1),
        function=outside_cosine,
        from_classes=_from_classes,
        needs=(Need.OUTSIDE,),
        group=BY_CLASS_GROUP,
        position=220,
    )
)
