"""DNC2: the condition number of the class means, which is 1 for an orthogonal frame."""

import math

from numpy.typing import ArrayLike

from collapsetheory._core.ranks import RANK_TOLERANCE, condition_number_of
from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.layer import CollapseSettings, MeasuredLayer
from collapsetheory.measure._collapse.registry import COLLAPSE_MEASURES, CollapseMeasure
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale


def condition_number(
    X: ArrayLike,
    labels: Labels,
    *,
    tolerance: float = RANK_TOLERANCE,
    spatial: Spatial | None = None,
    channel_axis: int | None = None,
) -> float:
    """The largest over the K-th singular value of the uncentred class means (DNC2).

    It is infinite if their `rank`, at this `tolerance`, is below K. The other arguments are as in
    `nc1`.

    Examples:
        >>> condition_number([[3, 0], [0, 1]], [0, 1])
        3.0
    """
    settings = CollapseSettings.checked(tolerance=tolerance)
    return labelled(X, labels, spatial, channel_axis).value(CONDITION_NUMBER, settings=settings)


def _from_layer(layer: MeasuredLayer) -> float:
    spectrum = layer.nonzero_spectrum()
    if layer.rank < layer.classes.K:
        return math.inf
    return float(condition_number_of(spectrum))


CONDITION_NUMBER = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="condition_number",
        label="condition number",
        formula="σ_1 / σ_K of M",
        citation="Súkeník et al. 2024",
        scale=MeasureScale(MeasureKind.DISTANCE, 1),
        function=condition_number,
        from_layer=_from_layer,
        of_means=True,
        position=100,
    )
)
