"""The Schatten norm of the class means, which is what weight decay charges for a layer."""

from collapsetheory._core.ranks import schatten_norm, schatten_norm_of
from collapsetheory.measure._collapse.layer import MeasuredLayer
from collapsetheory.measure._collapse.registry import COLLAPSE_MEASURES, CollapseMeasure
from collapsetheory.measure._registry import MeasureKind, MeasureScale

__all__ = [
    "SCHATTEN_NORM",
    "schatten_norm",
]  # the function serves the theory too, so it is in _core


def _from_layer(layer: MeasuredLayer) -> float:
    spectrum = layer.spectrum
    if layer.settings.p < 1:  # this would magnify what the rank calls noise
        spectrum = spectrum[: max(layer.rank, 1)]
    return schatten_norm_of(spectrum, layer.settings.p, layer.classes.K)


SCHATTEN_NORM = COLLAPSE_MEASURES.register(
    CollapseMeasure(
        name="schatten_norm",
        label="Schatten norm",
        formula="(Σ σ_i^p)^(1/p) of M",
        citation="the standard definition",
        scale=MeasureScale(MeasureKind.DESCRIPTION),
        function=schatten_norm,
        from_layer=_from_layer,
        of_means=True,
        position=110,
    )
)
