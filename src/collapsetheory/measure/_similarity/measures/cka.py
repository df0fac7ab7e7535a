"""Centred kernel alignment: whether two layers find the same pairs of samples alike."""

import math
from functools import partial
from typing import get_args

from numpy.typing import ArrayLike

from collapsetheory._core.checks import choice, number, whole
from collapsetheory._core.errors import InputError
from collapsetheory.measure._input import ChannelAxes, Spatial
from collapsetheory.measure._registry import MeasureKind, MeasureScale
from collapsetheory.measure._similarity.arrays import pair_value, read_pair
from collapsetheory.measure._similarity.covariances import (
    MOST_COVARIANCE_BYTES,
    Covariances,
    covariance_bytes,
)
from collapsetheory.measure._similarity.hsic import (
    HsicTable,
    OwnHsic,
    hsic_from_covariances,
    hsic_from_tiles,
)
from collapsetheory.measure._similarity.kernels import GaussianKernel, LinearKernel, TiledKernel
from collapsetheory.measure._similarity.registry import (
    SIMILARITY_MEASURES,
    KernelName,
    Option,
    PairValue,
    Retention,
    SimilarityMeasure,
    SimilarityMethod,
    SimilaritySettings,
)
from collapsetheory.measure._similarity.samples import PairedSamples
from collapsetheory.measure._undefined import UndefinedError

_FEWEST_DEBIASED_SAMPLES = 4
# Outside these bandwidths the kernel is the identity, or constant, to rounding.
_LEAST_BANDWIDTH = 0.05
_MOST_BANDWIDTH = 1000
# The cost of an entry of a tile beyond its inner product, in multiplications: for each pair of
# layers, and for each layer.
_TILE_COST_PER_PAIR = 4
_TILE_COST_PER_LAYER = 16


def cka(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    debiased: bool = True,
    kernel: KernelName = "linear",
    bandwidth: float = 1.0,
    spatial: Spatial | None = None,
    channel_axis: ChannelAxes = None,
) -> float:
    """Centred kernel alignment: HSIC(K, L) / √(HSIC(K, K) HSIC(L, L)).

    It ignores offsets, rotations and the overall scale. With the linear kernel and without
    debiasing it is ‖XᵀY‖² / (‖XᵀX‖ ‖YᵀY‖) for centred X and Y. Source: Kornblith et al. 2019.

    Args:
        X: Samples × features, an array or a tensor.
        Y: The same samples in the same order, of any width.
        debiased: Use the unbiased estimator of HSIC, which needs four samples. Independent inputs
            then give about 0, of either sign. Without it, they give nearly 1 if they are wide.
        kernel: "linear", or "rbf" for exp(−‖x − y‖² / 2σ²).
        bandwidth: σ over the root of the median squared distance between samples that differ,
            from 0.05 to 1000.
        spatial: For more than two axes: "flatten", "pool", "positions" or "first".
        channel_axis: As in `nc1`, or for each input: ``{"X": 1, "Y": -1}``.

    Raises:
        UndefinedError: An input is constant, or its debiased norm is zero.

    Examples:
        >>> round(cka([0, 0, 1, 1], [0, 1, 0, 1]), 12)
        -0.5
        >>> round(cka([1, 2, 3, 4], [1, 3, 2, 4], debiased=False), 12)  # the squared correlation
        0.64
    """
    method = SimilarityMethod(CKA, SimilaritySettings(debiased, kernel, bandwidth))
    return pair_value(method, read_pair(X, Y, spatial, channel_axis))


def _is_debiased(settings: SimilaritySettings) -> bool:
    return settings.debiased is None or bool(settings.debiased)


def _check(settings: SimilaritySettings) -> None:
    choice("debiased", settings.debiased, (True, False, None))
    choice("kernel", settings.kernel, get_args(KernelName))
    number("bandwidth", settings.bandwidth, _LEAST_BANDWIDTH, _MOST_BANDWIDTH)
    if settings.kernel != "rbf" and settings.bandwidth != SimilaritySettings.bandwidth:
        raise InputError(
            f"bandwidth applies only to the rbf kernel, got it with {_title(settings)}"
        )


def _title(settings: SimilaritySettings) -> str:
    kernel = f"RBF (bandwidth {settings.bandwidth:g})" if settings.kernel == "rbf" else "linear"
    return f"debiased {kernel} CKA" if _is_debiased(settings) else f"{kernel} CKA"


def _retention(settings: SimilaritySettings) -> Retention:
    if settings.kernel == "rbf":
        return Retention.SAMPLES
    return Retention.COVARIANCES_AND_NORMS if _is_debiased(settings) else Retention.COVARIANCES


def _check_count(count: int, settings: SimilaritySettings) -> None:
    if _is_debiased(settings):
        whole("for debiased CKA, the number of samples", count, _FEWEST_DEBIASED_SAMPLES)


def _from_covariances(sums: Covariances, settings: SimilaritySettings) -> PairValue:
    _check_count(sums.count, settings)
    return partial(_alignment, hsic_from_covariances(sums))


def _from_samples(samples: PairedSamples, settings: SimilaritySettings) -> PairValue:
    _check_count(samples.size, settings)
    debiased = _is_debiased(settings)
    kernels: list[TiledKernel]
    if settings.kernel == "rbf":
        kernels = [GaussianKernel(layer, settings.bandwidth) for layer in samples.layers]
    elif _covariances_are_cheaper(samples):
        return _from_covariances(Covariances(samples, norms=debiased), settings)
    else:
        kernels = [LinearKernel(layer) for layer in samples.layers]
    hsic, own = hsic_from_tiles(kernels, [layer.name for layer in samples.layers], debiased)
    first = slice(len(samples.first))
    second = slice(-len(samples.second), None)
    return partial(_alignment, HsicTable(hsic[first, second], own[first], own[second]))


def _covariances_are_cheaper(samples: PairedSamples) -> bool:
    """Compare the multiplications that one sample costs by each route."""
    first_width = sum(layer.width for layer in samples.first)
    second_width = sum(layer.width for layer in samples.second)
    widths = [layer.width for layer in samples.layers]
    by_covariances = 2 * first_width * second_width + sum(width**2 for width in widths)
    pairs = len(samples.first) * len(samples.second)
    per_entry = sum(widths) + _TILE_COST_PER_PAIR * pairs + _TILE_COST_PER_LAYER * len(widths)
    fits = covariance_bytes(samples) <= MOST_COVARIANCE_BYTES
    return fits and by_covariances < samples.size * per_entry


def _alignment(hsic: HsicTable, row: int, column: int) -> float:
    cosine = float(hsic.cross[row, column]) / (_norm(hsic.first[row]) * _norm(hsic.second[column]))
    return min(max(cosine, -1.0), 1.0)  # only rounding can take it further


def _norm(own: OwnHsic) -> float:
    if own.value <= own.noise:
        raise UndefinedError(
            f"undefined: the debiased norm of {own.name} is zero, as when all its samples are "
            "equally far apart or all but one are equal"
        )
    return math.sqrt(own.value)


CKA = SIMILARITY_MEASURES.register(
    SimilarityMeasure(
        name="cka",
        label="CKA",
        formula="HSIC(K, L) / √(HSIC(K, K) HSIC(L, L))",
        citation="Kornblith et al. 2019",
        scale=MeasureScale(MeasureKind.SIMILARITY, -1, 1),
        function=cka,
        from_samples=_from_samples,
        from_covariances=_from_covariances,
        options=(
            Option("debiased", True, "use the unbiased estimator of HSIC"),
            Option("kernel", SimilaritySettings.kernel, "the kernel", get_args(KernelName)),
            Option(
                "bandwidth",
                SimilaritySettings.bandwidth,
                "the width of the rbf kernel, in median distances",
            ),
        ),
        check=_check,
        title=_title,
        retention=_retention,
        position=10,
    )
)
