"""NC1: the variability within classes, over that between them."""

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory.measure._collapse.arrays import labelled
from collapsetheory.measure._collapse.layer import MeasuredLayer
from collapsetheory.measure._collapse.registry import (
    COLLAPSE_MEASURES,
    VARIABILITY_PANEL,
    CollapseMeasure,
)
from collapsetheory.measure._collapse.variability.nc1_pinv import NC1_PINV
from collapsetheory.measure._input import Labels, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale


def nc1(
    X: ArrayLike,
    labels: Labels,
    *,
    pseudo_inverse: bool = False,
    spatial: Spatial | None = None,
    channel_axis: int | None = None,
) -> float:
    """Within-class over between-class variability: tr Σ_W / tr Σ_B (Súkeník et al. 2024).

    Σ_W is the mean over samples of (x − μ_c)(x − μ_c)ᵀ, and Σ_B the mean over classes of
    (μ_c − μ)(μ_c − μ)ᵀ. The global mean μ is the mean of the class means.

    Args:
        X: Samples × features, an array or a tensor.
        labels: A whole number or a string for each sample. The classes are the labels present.
            Samples labelled -100 are left out.
        pseudo_inverse: Return `nc1_pinv` instead.
        spatial: For more than two axes: "flatten", "pool", "first" or "positions". With the
            last, each token or pixel is a sample, and `labels` has a class for each. The labels may
            be of another resolution.
        channel_axis: For more than two axes, where the features are: 1 or -1. By default they
            are last of three axes, and on axis 1 of more if the shape leaves no doubt.

    Raises:
        UndefinedError: All classes have the same mean.

    Examples:
        >>> nc1([-3, -1, 1, 3], ["cat", "cat", "dog", "dog"])
        0.25
    """
    measure = NC1_PINV if pseudo_inverse else NC1
    return labelled(X, labels, spatial, channel_axis).value(measure)


def _from_layer(layer: MeasuredLayer) -> float:
    classes = layer.classes
    within = classes.variances @ classes.counts / classes.counts.sum()
    between = np.mean(classes.centred_norms() ** 2)
    return float(within / between)


NC1 = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="nc1",
        label="NC1",
        formula="tr Σ_W / tr Σ_B",
        citation="Súkeník et al. 2024",
        scale=MeasureScale(MeasureKind.DISTANCE),
        function=nc1,
        from_layer=_from_layer,
        panel=VARIABILITY_PANEL,
        position=10,
    )
)
