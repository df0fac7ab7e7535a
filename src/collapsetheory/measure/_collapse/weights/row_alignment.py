"""DNC3: whether each row of a weight matrix points at a class mean of the layer that it reads."""

from numpy.typing import ArrayLike

from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.classifier import read_weight
from collapsetheory.measure._collapse.layer import LayerReaders, MeasuredLayer, Need
from collapsetheory.measure._collapse.registry import COLLAPSE_MEASURES, CollapseMeasure
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale
from collapsetheory.measure._undefined import UndefinedError
from collapsetheory.measure.geometry import row_alignment as alignment_with_means


def row_alignment(
    X: ArrayLike,
    labels: Labels,
    weight: ArrayLike,
    *,
    spatial: Spatial | None = None,
    channel_axis: int | None = None,
) -> float:
    """Mean cosine from each row of `weight` to its closest uncentred class mean (DNC3).

    Rows count by their squared norm. `weight` is outputs × features, and may belong to a hidden
    layer. The other arguments are as in `nc1`.

    Examples:
        >>> row_alignment([[1, 0], [0, 1]], [0, 1], [[3, 0], [0, -4]])  # cosines 1 and 0
        0.36
    """
    features = labelled(X, labels, spatial, channel_axis)
    readers = LayerReaders(weight=read_weight(weight, features.classes))
    return features.value(ROW_ALIGNMENT, readers=readers)


def _from_layer(layer: MeasuredLayer) -> float:
    if not layer.weight.any():
        raise UndefinedError(
            f"undefined: the weight matrix that reads {layer.classes.name} is zero"
        )
    return float(alignment_with_means(layer.weight, layer.classes.nonzero_means().T))


ROW_ALIGNMENT = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="row_alignment",
        label="row alignment",
        formula="Σ_i ‖w_i‖² max_c cos(w_i, μ_c) / Σ_i ‖w_i‖²",
        citation="Súkeník et al. 2024, with a weighting derived here",
        scale=MeasureScale(MeasureKind.SIMILARITY, -1, 1),
        function=row_alignment,
        from_layer=_from_layer,
        needs=(Need.WEIGHT,),
        position=40,
    )
)
