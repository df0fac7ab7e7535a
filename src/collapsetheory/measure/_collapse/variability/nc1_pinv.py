"""NC1 with a pseudo-inverse: each direction of the class means is judged against its own spread."""

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.ranks import RANK_TOLERANCE
from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.layer import CollapseSettings, MeasuredLayer
from collapsetheory.measure._collapse.registry import (
    COLLAPSE_MEASURES,
    VARIABILITY_PANEL,
    CollapseMeasure,
    SampleValues,
)
from collapsetheory.measure._collapse.tiles.samples import SampleBlock
from collapsetheory.measure._collapse.tiles.whitening import whitening
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale
from collapsetheory.measure._undefined import UndefinedError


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


def _from_samples(block: SampleBlock) -> SampleValues:
    return block.whitened_squares


def _from_layer(layer: MeasuredLayer) -> float | None:
    classes = layer.classes
    if classes.has_mixed_scatter:
        raise UndefinedError(
            "undefined: nc1_pinv needs a second pass if min_count leaves out classes"
        )
    if classes.within is None:
        return None
    T = whitening(layer)
    return float(np.maximum(np.sum(T * (classes.within @ T), axis=0), 0.0).sum())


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
