"""NC4: whether the network decides as the nearest class mean does."""

from numpy.typing import ArrayLike

from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.layer import Need
from collapsetheory.measure._collapse.registry import (
    COLLAPSE_MEASURES,
    CollapseMeasure,
    SampleValues,
)
from collapsetheory.measure._collapse.tiles.samples import SampleBlock
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale


def nc4(
    X: ArrayLike,
    labels: Labels,
    weight: ArrayLike,
    bias: ArrayLike | None = None,
    *,
    spatial: Spatial | None = None,
    channel_axis: int | None = None,
) -> float:
    """The share of samples on which argmax(Wx + b) is not the class with the nearest mean.

    `weight` is as in `nc3`, and `bias` has one value for each of its rows. Every row takes part,
    so predicting a class that no sample has is a disagreement.

    Examples:
        >>> nc4([-3, -1, 1, 3], [0, 0, 1, 1], [[-1], [1]], [4, 0])
        0.25
    """
    return labelled(X, labels, spatial, channel_axis).value_with_classifier(NC4, weight, bias)


def _from_samples(block: SampleBlock) -> SampleValues:
    return ~block.predicted_is_nearest


NC4 = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="nc4",
        label="NC4",
        formula="share of samples whose prediction is not the nearest mean's class",
        citation="Papyan et al. 2020",
        scale=MeasureScale(MeasureKind.DISTANCE, 0, 1),
        function=nc4,
        from_samples=_from_samples,
        needs=(Need.PREDICTIONS,),
        position=60,
    )
)
