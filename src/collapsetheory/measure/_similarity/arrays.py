"""Similarity of features at hand: every pair of layers at once, and the steps to take one pair."""

from collections.abc import Iterable, Mapping
from typing import Literal

from numpy.typing import ArrayLike

from collapsetheory._core.checks import whole
from collapsetheory.measure._input import (
    ChannelAxes,
    LayerFeatures,
    Layers,
    Layout,
    Spatial,
    layer_name,
    named_layers,
    read_features,
    same_samples,
)
from collapsetheory.measure._similarity.comparison import LayerComparison
from collapsetheory.measure._similarity.registry import (
    KernelName,
    SimilarityMethod,
    SimilaritySettings,
)
from collapsetheory.measure._similarity.result import Similarity, announced
from collapsetheory.measure._similarity.samples import PairedSamples
from collapsetheory.measure._undefined import UndefinedError


def similarity(
    first: Layers,
    second: Layers | None = None,
    *,
    method: str = "cka",
    debiased: bool | None = None,
    kernel: KernelName = "linear",
    bandwidth: float = 1.0,
    variance: float = 0.99,
    spatial: Spatial | None = None,
    channel_axis: ChannelAxes = None,
) -> Similarity:
    """Compare every layer of `first` with every layer of `second`, sharing the work.

    Args:
        first: Layers by name, a list of layers, or one layer; each is samples × features.
        second: Likewise, on the same samples. By default `first` is compared with itself.
        method: The name of one of `SIMILARITY_MEASURES`, each described by its function.
        debiased: As in `cka`, which is debiased unless this is False.
        kernel: As in `cka`.
        bandwidth: As in `cka`.
        variance: As in `svcca`.
        spatial: As in `cka`.
        channel_axis: As in `cka`, or layer by layer: ``{"stem": 1, "blocks.*": -1}``.

    Warns:
        UndefinedWarning: Some entries are undefined. The result's `undefined` says why.

    Examples:
        >>> similarity({"a": [1, 2, 3, 4], "b": [1, 3, 2, 4]}, method="cca").values
        array([[1. , 0.8],
               [0.8, 1. ]])
    """
    settings = SimilaritySettings(debiased, kernel, bandwidth, variance)
    comparison = LayerComparison(SimilarityMethod.named(method, settings))
    layout = Layout(spatial, channel_axis)
    rows = named_layers("first", first)
    columns = rows if second is None else named_layers("second", second)
    layout.check_patterns([*rows, *columns])
    if second is None:
        layers = _read_side(rows, layout, None)
        comparison.add(PairedSamples(layers, layers))
    else:
        left = _read_side(rows, layout, "first")
        comparison.add(PairedSamples(left, _read_side(columns, layout, "second")))
    return announced(similarity_of(comparison, rows, columns, spatial))


def read_pair(
    X: ArrayLike, Y: ArrayLike, spatial: Spatial | None, channel_axis: ChannelAxes
) -> PairedSamples:
    """Read the arguments that the function of every similarity measure has."""
    layout = Layout(spatial, channel_axis)
    layout.check_patterns(["X", "Y"])
    first = read_features("X", X, layout)
    second = read_features("Y", Y, layout)
    same_samples({"X": first.rows.shape, "Y": second.rows.shape})
    whole("the number of samples", len(first.rows), 2)
    return PairedSamples([first], [second])


def pair_value(method: SimilarityMethod, pair: PairedSamples) -> float:
    """Take one measure of one pair. It raises `UndefinedError` if it has no value."""
    comparison = LayerComparison(method)
    comparison.add(pair)
    scores = comparison.finish()
    if scores.undefined:
        raise UndefinedError(f"{method} is {scores.undefined[0]}")
    return float(scores.values[0, 0])


def sided_name(layer: str, side: Literal["first", "second"] | None) -> str:
    """How messages refer to a layer of one side. Layers compared among themselves have no side."""
    return layer_name(layer) if side is None else f"the {side} {layer_name(layer)}"


def similarity_of(
    comparison: LayerComparison,
    rows: Iterable[str],
    columns: Iterable[str],
    spatial: Spatial | None,
) -> Similarity:
    """Finish a comparison, and name its rows and columns."""
    scores = comparison.finish()
    return Similarity(
        values=scores.values,
        rows=tuple(rows),
        columns=tuple(columns),
        method=str(comparison.method),
        samples=comparison.count,
        spatial=spatial,
        undefined=scores.undefined,
        scale=comparison.method.measure.scale,
    )


def _read_side(
    layers: Mapping[str, object], layout: Layout, side: Literal["first", "second"] | None
) -> list[LayerFeatures]:
    return [
        read_features(sided_name(name, side), value, layout.of_layer(name))
        for name, value in layers.items()
    ]
