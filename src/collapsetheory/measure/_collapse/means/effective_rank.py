"""The effective rank: a rank that needs no cut-off and changes smoothly."""

from numpy.typing import ArrayLike

from collapsetheory._core.ranks import effective_rank_of
from collapsetheory._core.rounding import spectrum_of
from collapsetheory.measure._collapse.layer import MeasuredLayer
from collapsetheory.measure._collapse.registry import COLLAPSE_MEASURES, RANK_PANEL, CollapseMeasure
from collapsetheory.measure._input import Layout, Spatial, read_features
from collapsetheory.measure._registry import MeasureKind, MeasureScale
from collapsetheory.measure._undefined import UndefinedError


def effective_rank(
    X: ArrayLike, *, spatial: Spatial | None = None, channel_axis: int | None = None
) -> float:
    """exp(−Σ p_i log p_i), where p_i = σ_i / Σ σ_j for the singular values of X, uncentred.

    X is any matrix; the column of `collapse` is that of the class means. It is undefined for a
    zero matrix. Source: Roy and Vetterli 2007.

    Examples:
        >>> round(effective_rank([[2, 0], [0, 1]]), 3)
        1.89
    """
    features = read_features("X", X, Layout(spatial, channel_axis))
    spectrum = spectrum_of(features.rows, features.precision)
    if not spectrum.any():
        raise UndefinedError("the effective rank is undefined: X is zero")
    return float(effective_rank_of(spectrum))


def _from_layer(layer: MeasuredLayer) -> float:
    return float(effective_rank_of(layer.nonzero_spectrum()))


EFFECTIVE_RANK = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="effective_rank",
        label="effective rank",
        formula="exp of the entropy of σ / Σσ",
        citation="Roy and Vetterli 2007",
        scale=MeasureScale(MeasureKind.DESCRIPTION, 1),
        function=effective_rank,
        from_layer=_from_layer,
        of_means=True,
        panel=RANK_PANEL,
        position=90,
    )
)
