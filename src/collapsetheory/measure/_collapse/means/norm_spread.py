"""Equal norms: how unequal the lengths of the centred class means are."""

from numpy.typing import ArrayLike

from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.classes import ClassValues
from collapsetheory.measure._collapse.layer import MeasuredLayer
from collapsetheory.measure._collapse.registry import (
    COLLAPSE_MEASURES,
    SPHERE_GROUP,
    CollapseMeasure,
)
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale


def norm_spread(
    X: ArrayLike, labels: Labels, *, spatial: Spatial | None = None, channel_axis: int | None = None
) -> float:
    """The standard deviation of ‖μ_c − μ‖ over its mean. Arguments are as in `nc1`.

    The deviation is over K, not K − 1. The values by class, in `collapse`, are the lengths.

    Examples:
        >>> round(norm_spread([-3, -1, 1, 3], [0, 1, 2, 3]), 12)
        0.5
    """
    return labelled(X, labels, spatial, channel_axis).value(NORM_SPREAD)


def _from_classes(layer: MeasuredLayer) -> ClassValues:
    return layer.classes.centred_norms()


NORM_SPREAD = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="norm_spread",
        label="spread of the norms",
        formula="std / mean of ‖μ_c − μ‖",
        citation="Papyan et al. 2020",
        scale=MeasureScale(MeasureKind.DISTANCE),
        function=norm_spread,
        from_classes=_from_classes,
        summary=lambda norms: norms.std / norms.mean,
        of_means=True,
        group=SPHERE_GROUP,
        position=160,
    )
)
