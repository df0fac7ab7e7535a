"""Similarity of two representations of the same samples."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from collapsetheory.measure import _cca
from collapsetheory.measure._cca import Canonical
from collapsetheory.measure._comparison import Comparison, Method, announced
from collapsetheory.measure._input import (
    Layout,
    UndefinedError,
    layer_name,
    matrices,
    matrix,
    precision_shown,
    same_samples,
)
from collapsetheory.measure._results import Similarity


def cka(
    X: Any,
    Y: Any,
    *,
    debiased: bool = True,
    kernel: str = "linear",
    bandwidth: float = 1.0,
    spatial: str | None = None,
    channel_axis: int | None = None,
) -> float:
    """Centred kernel alignment: HSIC(K, L) / √(HSIC(K, K) HSIC(L, L)).

    With the linear kernel this is ‖XᵀY‖² / (‖XᵀX‖ ‖YᵀY‖) for centred X and Y. It ignores offsets,
    rotations and the overall scale. Source: Kornblith et al. 2019.

    Args:
        X: Samples × features, an array or a tensor.
        Y: The same samples in the same order, of any width.
        debiased: Use the unbiased estimator of HSIC, which needs four samples. Independent inputs
            then give about 0, of either sign, however wide they are.
        kernel: "linear", or "rbf" for exp(−‖x − y‖² / 2σ²).
        bandwidth: σ over the root of the median squared distance between samples that differ,
            from 0.05 to 1000.
        spatial: For more than two axes: "flatten", "pool", "positions" or "first".

    Raises:
        UndefinedError: An input is constant, or its debiased norm is zero.

    Examples:
        >>> round(cka([[1, 0], [-1, 0], [0, 1], [0, -1]], [1, -1, 0, 0], debiased=False) ** 2, 12)
        0.5
    """
    return _single(Method("cka", kernel, debiased, bandwidth), X, Y, Layout(spatial, channel_axis))


def cca(X: Any, Y: Any, *, spatial: str | None = None, channel_axis: int | None = None) -> float:
    """Mean canonical correlation of X and Y, both samples × features.

    It ignores any invertible affine map of either input, and dead or duplicated neurons. The
    mean is over the smaller of the two ranks.

    Raises:
        UndefinedError: An input is constant, or the samples do not outnumber the two ranks
            together, so that some correlations would be 1 for any data.

    Examples:
        >>> round(cca([1, 2, 3, 4], [1, 3, 2, 4]), 12)
        0.8
    """
    return _single(Method("cca"), X, Y, Layout(spatial, channel_axis))


def svcca(
    X: Any,
    Y: Any,
    *,
    variance: float = 0.99,
    spatial: str | None = None,
    channel_axis: int | None = None,
) -> float:
    """Mean canonical correlation of the leading principal components of X and of Y.

    Each input (samples × features) keeps the fewest components that hold the share `variance` of
    its centred variance. It is undefined where `cca` of those is. Source: Raghu et al. 2017.

    Examples:
        >>> X = [[100, 0], [-100, 0], [0, 1], [0, -1]]
        >>> round(svcca(X, [0, 0, 1, -1]), 12), round(cca(X, [0, 0, 1, -1]), 12)
        (0.0, 1.0)
    """
    return _single(Method("svcca", variance=variance), X, Y, Layout(spatial, channel_axis))


def pwcca(X: Any, Y: Any, *, spatial: str | None = None, channel_axis: int | None = None) -> float:
    """Projection-weighted mean canonical correlation of X and Y, both samples × features.

    The weight of a correlation is Σ_j |⟨h, x_j⟩|, where h is its canonical variable of X, of norm
    1, and x_j is a centred neuron of X. The first argument gives the weights, whichever is wider,
    so the measure is not symmetric. It is undefined where `cca` is. Source: Morcos et al. 2018.

    Examples:
        >>> X = [[3, 0], [-3, 0], [0, 1], [0, -1], [0, 0], [0, 0]]
        >>> round(pwcca(X, [[1, 0], [-1, 0], [0, 0], [0, 0], [0, 1], [0, -1]]), 12)
        0.75
    """
    return _single(Method("pwcca"), X, Y, Layout(spatial, channel_axis))


def canonical_correlations(
    X: Any,
    Y: Any,
    *,
    variance: float | None = None,
    spatial: str | None = None,
    channel_axis: int | None = None,
) -> Canonical:
    """The correlations that `cca` averages, and their directions; with `variance`, `svcca`'s.

    Examples:
        >>> canonical_correlations([1, 2, 3, 4], [1, 3, 2, 4]).correlations
        array([0.8])
    """
    if variance is not None:
        Method("svcca", variance=variance)
    layout, precisions = (
        Layout(spatial, channel_axis),
        [[precision_shown("X", X)], [precision_shown("Y", Y)]],
    )
    X, Y = matrix("X", X, layout), matrix("Y", Y, layout)
    same_samples({"X": len(X), "Y": len(Y)}, 2)
    return _cca.from_samples([X], [Y], variance, precisions).canonical(0, 0, "XY")


def similarity(
    first: Any,
    second: Any = None,
    *,
    method: str = "cka",
    debiased: bool | None = None,
    kernel: str = "linear",
    bandwidth: float = 1.0,
    variance: float = 0.99,
    spatial: str | None = None,
    channel_axis: int | None = None,
) -> Similarity:
    """Compare every layer of `first` with every layer of `second`, sharing the work.

    Args:
        first: Layers by name, a list of layers, or one layer; each is samples × features.
        second: Likewise, on the same samples. By default `first` is compared with itself.
        method: "cka", "cca", "svcca" or "pwcca".
        debiased: As in `cka`.
        kernel: As in `cka`.
        bandwidth: As in `cka`.
        variance: As in `svcca`.
        spatial: As in `cka`.
        channel_axis: 1 or -1. By default it is last of three axes, and 1 of four or more.

    Warns:
        UndefinedWarning: Some entries are undefined. The result's `undefined` says why.

    Examples:
        >>> similarity({"a": [1, 2, 3, 4], "b": [1, 3, 2, 4]}, debiased=False).values
        array([[1.  , 0.64],
               [0.64, 1.  ]])
    """
    how, layout = (
        Method(method, kernel, debiased, bandwidth, variance),
        Layout(spatial, channel_axis),
    )
    rows = matrices("first", first, layout)
    columns = rows if second is None else matrices("second", second, layout)
    A = list(rows.values())
    comparison = Comparison(how, side_names(rows, None if second is None else columns))
    comparison.add(A, A if second is None else list(columns.values()))
    return announced(matrix_of(comparison, rows, columns, layout))


def side_names(rows: Iterable[str], columns: Iterable[str] | None) -> list[list[str]]:
    """How messages refer to the layers of two sides, or of one that is compared with itself."""
    if columns is None:
        return [[layer_name(name) for name in rows]] * 2
    sides = {"first": rows, "second": columns}
    return [[f"the {side} {layer_name(name)}" for name in sides[side]] for side in sides]


def matrix_of(
    comparison: Comparison, rows: Iterable[str], columns: Iterable[str], layout: Layout
) -> Similarity:
    """Finish a comparison."""
    values, reasons = comparison.finish()
    return Similarity(
        values,
        tuple(rows),
        tuple(columns),
        str(comparison.method),
        comparison.count,
        layout.spatial,
        tuple(dict.fromkeys(reasons)),
    )


def _single(method: Method, X: Any, Y: Any, layout: Layout) -> float:
    X, Y = matrix("X", X, layout), matrix("Y", Y, layout)
    values, reasons = Comparison(method, ("X", "Y")).add([X], [Y]).finish()
    if reasons:
        raise UndefinedError(f"{method} is {reasons[0]}")
    return float(values[0, 0])


class Option(NamedTuple):
    """A keyword of `similarity` that one measure takes."""

    name: str
    default: bool | str | float
    help: str
    choices: tuple[str, ...] = ()


class SimilarityMeasure(NamedTuple):
    """A value of `method`."""

    name: str
    label: str
    options: tuple[Option, ...] = ()


SIMILARITY_MEASURES = {
    "cka": SimilarityMeasure(
        "cka",
        "CKA",
        (
            Option("debiased", True, "use the unbiased estimator of HSIC"),
            Option("kernel", "linear", "the kernel", ("linear", "rbf")),
            Option("bandwidth", 1.0, "the width of the rbf kernel, in median distances"),
        ),
    ),
    "cca": SimilarityMeasure("cca", "CCA"),
    "svcca": SimilarityMeasure(
        "svcca", "SVCCA", (Option("variance", 0.99, "the share of the variance to keep"),)
    ),
    "pwcca": SimilarityMeasure("pwcca", "PWCCA"),
}
