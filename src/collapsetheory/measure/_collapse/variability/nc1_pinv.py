"""NC1 with a pseudo-inverse: each direction of the class means is judged against its own spread."""

from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.ranks import RANK_TOLERANCE, rank_of
from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.layer import CollapseSettings, MeasuredLayer, SampleBlock
from collapsetheory.measure._collapse.registry import (
    COLLAPSE_MEASURES,
    VARIABILITY_PANEL,
    CollapseMeasure,
    SampleValues,
)
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale


def nc1_pinv(
    X: ArrayLike,
    labels: Labels,
    *,
    tolerance: float = RANK_TOLERANCE,
    spatial: Spatial | None = None,
    channel_axis: int | None = None,
) -> float:
    """tr(Σ_W Σ_B⁺) / K, with Σ_W and Σ_B as in `nc1` (Papyan et al. 2020).

    The pseudo-inverse leaves out directions in which the centred means' singular value is at most
    `tolerance` times the largest, as `rank` does: dividing by them would measure noise. The other
    arguments are as in `nc1`.

    Examples:
        >>> round(nc1_pinv([-3, -1, 1, 3], [0, 0, 1, 1]), 12)
        0.125
    """
    settings = CollapseSettings.checked(tolerance=tolerance)
    return labelled(X, labels, spatial, channel_axis).value(NC1_PINV, settings=settings)


def _axis_weights(layer: MeasuredLayer) -> Annotated[FloatArray, "axis"]:
    """The eigenvalues of Σ_B⁺ / K, along the axes of the means' span."""
    spreads = layer.classes.span.spreads
    weights = spreads**-2.0
    weights[max(int(rank_of(spreads, layer.settings.tolerance)), 1) :] = 0.0
    return weights


def _from_samples(block: SampleBlock) -> SampleValues:
    """Only the span of the means matters, so nothing is width × width."""
    residuals = block.layer.classes.span.centres[block.own_class]
    residuals -= block.coordinates
    residuals **= 2
    return residuals @ _axis_weights(block.layer)


def _from_layer(layer: MeasuredLayer) -> float | None:
    axes = layer.classes.span.axes
    if layer.classes.within is None:
        return None
    variances = np.sum(axes * (layer.classes.within @ axes), axis=0)
    return float(np.maximum(variances, 0.0) @ _axis_weights(layer))


NC1_PINV = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="nc1_pinv",
        label="NC1, pseudo-inverse",
        formula="tr(Σ_W Σ_B⁺) / K",
        citation="Papyan et al. 2020",
        scale=MeasureScale(MeasureKind.DISTANCE),
        function=nc1_pinv,
        from_layer=_from_layer,
        from_samples=_from_samples,
        panel=VARIABILITY_PANEL,
        position=20,
    )
)
