"""The rank of the class means, which tells low-rank solutions from collapse."""

from numpy.typing import ArrayLike

from collapsetheory._core.ranks import RANK_TOLERANCE
from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.layer import CollapseSettings, MeasuredLayer
from collapsetheory.measure._collapse.registry import COLLAPSE_MEASURES, RANK_PANEL, CollapseMeasure
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale


def rank(
    X: ArrayLike,
    labels: Labels,
    *,
    tolerance: float = RANK_TOLERANCE,
    spatial: Spatial | None = None,
    channel_axis: int | None = None,
) -> int:
    """How many singular values of the uncentred class means exceed `tolerance` times the largest.

    The other arguments are as in `nc1`.

    Examples:
        >>> rank([[1, 0], [0, 1], [1, 1]], [0, 1, 2])
        2
    """
    settings = CollapseSettings.checked(tolerance=tolerance)
    return int(labelled(X, labels, spatial, channel_axis).value(RANK, settings=settings))


def _from_layer(layer: MeasuredLayer) -> int:
    return layer.rank


RANK = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="rank",
        label="rank",
        formula="number of σ_i of M above tolerance × σ_1",
        citation="the standard numerical rank",
        scale=MeasureScale(MeasureKind.DESCRIPTION),
        function=rank,
        from_layer=_from_layer,
        of_means=True,
        panel=RANK_PANEL,
        position=80,
    )
)
