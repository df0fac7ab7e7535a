"""The accuracy of classifying by the nearest class mean, which needs no weights at all."""

from numpy.typing import ArrayLike

from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.registry import (
    COLLAPSE_MEASURES,
    CollapseMeasure,
    SampleValues,
)
from collapsetheory.measure._collapse.tiles.samples import SampleBlock
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale


def ncc_accuracy(
    X: ArrayLike, labels: Labels, *, spatial: Spatial | None = None, channel_axis: int | None = None
) -> float:
    """The share of samples whose nearest class mean is their own. Arguments are as in `nc1`.

    Examples:
        >>> ncc_accuracy([0, 0, 9, 10], [0, 0, 0, 1])
        0.75
    """
    return labelled(X, labels, spatial, channel_axis).value(NCC_ACCURACY)


def _from_samples(block: SampleBlock) -> SampleValues:
    return block.own_is_nearest


NCC_ACCURACY = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="ncc_accuracy",
        label="nearest-mean accuracy",
        formula="share of samples nearest to their own class's mean",
        citation="Papyan et al. 2020",
        scale=MeasureScale(MeasureKind.SIMILARITY, 0, 1),
        function=ncc_accuracy,
        from_samples=_from_samples,
        position=70,
    )
)
