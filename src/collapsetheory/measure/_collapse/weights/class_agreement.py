"""Whether the network decides as the nearest class mean does, with every class counted alike."""

from numpy.typing import ArrayLike

from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.layer import Need
from collapsetheory.measure._collapse.registry import (
    BY_CLASS_GROUP,
    COLLAPSE_MEASURES,
    CollapseMeasure,
    SampleValues,
)
from collapsetheory.measure._collapse.tiles.samples import SampleBlock
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale


def class_agreement(
    X: ArrayLike,
    labels: Labels,
    weight: ArrayLike,
    bias: ArrayLike | None = None,
    *,
    spatial: Spatial | None = None,
    channel_axis: int | None = None,
) -> float:
    """The mean over classes of the share of their samples on which `nc4` finds agreement.

    With equal classes it is 1 − `nc4`, whose arguments it has.

    Examples:
        >>> class_agreement([-3, -2, -1, 2], [0, 0, 0, 1], [[-1], [1]], [9, 0])  # always class 0
        0.5
    """
    features = labelled(X, labels, spatial, channel_axis)
    return features.value_with_classifier(CLASS_AGREEMENT, weight, bias)


def _from_samples(block: SampleBlock) -> SampleValues:
    return block.predicted_is_nearest


CLASS_AGREEMENT = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="class_agreement",
        label="agreement by class",
        formula="mean over classes of the share of samples predicted as the nearest mean's class",
        citation="Wu and Papyan 2024",
        scale=MeasureScale(MeasureKind.SIMILARITY, 0, 1),
        function=class_agreement,
        from_samples=_from_samples,
        summary=lambda shares: shares.mean,  # over the classes; without it, over the samples
        needs=(Need.PREDICTIONS,),
        group=BY_CLASS_GROUP,
        position=210,
    )
)
