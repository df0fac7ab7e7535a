"""Neural collapse in features at hand. X is samples × features, an array or a tensor."""

from typing import Any, cast

import numpy as np

from collapsetheory._core import ranks
from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import spectrum_of
from collapsetheory.measure._classes import Classes, FirstPass, SecondPass
from collapsetheory.measure._closest import Closest, Known
from collapsetheory.measure._input import (
    Layout,
    UndefinedError,
    by_name,
    counted,
    label_vector,
    labelled_rows,
    layer_name,
    matrix,
    precision_shown,
    spans,
)
from collapsetheory.measure._report import Layer, Report
from collapsetheory.measure._results import Collapse
from collapsetheory.theory import DUFM


def nc1(
    X: Any,
    labels: Any,
    *,
    pseudo_inverse: bool = False,
    spatial: str | None = None,
    channel_axis: int | None = None,
) -> float:
    """Within-class over between-class variability: tr Σ_W / tr Σ_B (Súkeník et al. 2024).

    Σ_W is the mean over samples of (x − μ_c)(x − μ_c)ᵀ, and Σ_B the mean over classes of
    (μ_c − μ)(μ_c − μ)ᵀ. The global mean μ is the mean of the class means.

    Args:
        X: Samples × features, an array or a tensor.
        labels: A whole number or a string for each sample. The classes are the labels present.
        pseudo_inverse: Return tr(Σ_W Σ_B⁺) / K instead (Papyan et al. 2020).
        spatial: For more than two axes: "flatten", "pool" or "first".

    Raises:
        UndefinedError: All classes have the same mean.

    Examples:
        >>> nc1([-3, -1, 1, 3], ["cat", "cat", "dog", "dog"])
        0.25
    """
    X, labels, classes = _labelled(X, labels, Layout(spatial, channel_axis))
    if not pseudo_inverse:
        return classes.nc1()
    return cast(float, classes.nc1_pinv(SecondPass(classes, nearest=False).add(X, labels)))


def cdnv(
    X: Any, labels: Any, *, spatial: str | None = None, channel_axis: int | None = None
) -> float:
    """Class-distance normalised variance (Galanti et al. 2022). Arguments are as in `nc1`.

    It is the mean over pairs of classes of (Var_a + Var_b) / (2 ‖μ_a − μ_b‖²), where Var is a
    class's mean squared distance from its mean. It is undefined if two means coincide.

    Examples:
        >>> cdnv([-3, -1, 1, 3], [0, 0, 1, 1])
        0.0625
    """
    return _labelled(X, labels, Layout(spatial, channel_axis))[2].cdnv()


def class_means(
    X: Any, labels: Any, *, spatial: str | None = None, channel_axis: int | None = None
) -> np.ndarray:
    """The uncentred means, classes × features, in the order of the sorted labels.

    Examples:
        >>> class_means([1, 3, 10], ["b", "b", "a"]).tolist()
        [[10.0], [2.0]]
    """
    return _labelled(X, labels, Layout(spatial, channel_axis))[2].means


def frame_distance(
    X: Any, labels: Any, *, spatial: str | None = None, channel_axis: int | None = None
) -> float:
    """‖G/‖G‖ − I/√K‖ for the Gram matrix G of the uncentred class means, in Frobenius norms.

    It is 0 for orthogonal means of equal length. Arguments are as in `nc1`.

    Examples:
        >>> frame_distance([[2, 0], [0, 2]], [0, 1])
        0.0
    """
    return _labelled(X, labels, Layout(spatial, channel_axis))[2].frame_distance()


def etf_distance(
    X: Any, labels: Any, *, spatial: str | None = None, channel_axis: int | None = None
) -> float:
    """‖G/‖G‖ − (I − J/K)/√(K−1)‖ for the Gram matrix G of the centred class means.

    It is 0 for a simplex equiangular tight frame, so also for an orthogonal frame and for any
    two classes. J is all ones. Arguments are as in `nc1`.

    Examples:
        >>> round(etf_distance([[2, 0], [-1, 3**0.5], [-1, -(3**0.5)]], [0, 1, 2]), 12)
        0.0
    """
    return _labelled(X, labels, Layout(spatial, channel_axis))[2].etf_distance()


def condition_number(
    X: Any, labels: Any, *, spatial: str | None = None, channel_axis: int | None = None
) -> float:
    """The largest over the K-th singular value of the uncentred class means (DNC2).

    It is infinite if their rank is below K. Arguments are as in `nc1`.

    Examples:
        >>> condition_number([[3, 0], [0, 1]], [0, 1])
        3.0
    """
    return _labelled(X, labels, Layout(spatial, channel_axis))[2].condition_number()


def nc3(
    X: Any, labels: Any, weight: Any, *, spatial: str | None = None, channel_axis: int | None = None
) -> float:
    """‖W/‖W‖ − M/‖M‖‖ for the classifier W and the class means M, each less its mean row.

    `weight` is outputs × features, as in ``torch.nn.Linear``. Each label must be its class's
    row number, from 0, as a number or in digits. Rows that no label names do not count.

    Examples:
        >>> nc3([[1, 0], [0, 1]], [0, 1], [[2, 0], [0, 2]])
        0.0
    """
    classes = _labelled(X, labels, Layout(spatial, channel_axis))[2]
    W, _, rows = _classifier(classes, weight, None)
    return classes.nc3(W[rows])


def nc4(
    X: Any,
    labels: Any,
    weight: Any,
    bias: Any = None,
    *,
    spatial: str | None = None,
    channel_axis: int | None = None,
) -> float:
    """The share of samples on which argmax(Wx + b) is not the class with the nearest mean.

    `weight` is as in `nc3`, and `bias` has one value for each of its rows.

    Examples:
        >>> nc4([-3, -1, 1, 3], [0, 0, 1, 1], [[-1], [1]], [4, 0])
        0.25
    """
    X, labels, classes = _labelled(X, labels, Layout(spatial, channel_axis))
    W, b, rows = _classifier(classes, weight, bias)
    return SecondPass(classes).add(X, labels, _predicted(X, W, b, rows)).disagreeing / len(X)


def effective_rank(X: Any, *, spatial: str | None = None, channel_axis: int | None = None) -> float:
    """exp(−Σ p_i log p_i), where p_i = σ_i / Σ σ_j for the singular values of X, uncentred.

    Source: Roy and Vetterli 2007. It is undefined for a zero matrix.

    Examples:
        >>> round(effective_rank([[2, 0], [0, 1]]), 3)
        1.89
    """
    if not (s := _spectrum(X, Layout(spatial, channel_axis))).any():
        raise UndefinedError("the effective rank is undefined: X is zero")
    return float(ranks.effective_rank_of(s))


def closest_solution(
    X: Any,
    labels: Any,
    problem: DUFM,
    layer: int | None = None,
    *,
    spatial: str | None = None,
    channel_axis: int | None = None,
) -> Closest:
    """Which of DNC, SRG and the atlas's best solution of `problem` has the nearest class means.

    Gram matrices of uncentred means are compared, up to scale and a relabelling of the classes.
    The relabelling is searched for, so a distance is an upper bound on the least one.

    Args:
        X: Samples × features.
        labels: As in `nc1`, with ``problem.K`` classes.
        problem: A problem for which `best_known` is defined.
        layer: Compare with this layer of the solutions only, from 1 to ``problem.L``.
        spatial: As in `nc1`.

    Examples:
        >>> closest_solution(np.eye(6), range(6), DUFM(L=4, K=6)).name
        'DNC'
    """
    return Known(problem, layer).closest(
        _labelled(X, labels, Layout(spatial, channel_axis))[2].nonzero()
    )


def collapse(
    features: Any,
    labels: Any,
    *,
    weight: Any = None,
    bias: Any = None,
    problem: DUFM | None = None,
    p: float = 1.0,
    tolerance: float = 1e-3,
    spatial: str | None = None,
    channel_axis: int | None = None,
) -> Collapse:
    """Every collapse measure of every layer.

    Args:
        features: Layers by name, a list of layers, or one layer; each is samples × features.
        labels: As in `nc1`.
        weight: The classifier that reads the last layer, as in `nc3`. It adds NC3 and NC4.
        bias: The classifier's bias.
        problem: Adds the closest known solution of this problem.
        p: The exponent of the Schatten norm of the class means.
        tolerance: The rank counts singular values above this times the largest.
        spatial: As in `nc1`.
        channel_axis: 1 or -1. By default it is last of three axes, and 1 of four or more.

    Examples:
        >>> result = collapse({"hidden": [-3, -1, 1, 3]}, [0, 0, 1, 1])
        >>> result["hidden"].nc1, result["hidden"].rank
        (0.25, 1)
    """
    report = Report(Layout(spatial, channel_axis), p, tolerance, problem)
    features = by_name("features", features)
    report.layout.check_patterns(features)
    labels, named, layers = label_vector(labels), {}, {}
    for name, value in features.items():
        X, precision = labelled_rows(layer_name(name), value, labels, report.layout.of_layer(name))
        named[name] = X
        layers[name] = Layer(
            Classes(FirstPass(layer_name(name), precision).add(X, labels[counted(labels)]))
        )
    labels = labels[counted(labels)]
    logits, last = None, list(named)[-1]
    if weight is not None:
        W, b, rows = _classifier(layers[last].classes, weight, bias)
        layers[last].weight = layers[last].classifier = W[rows]
        logits = _predicted(named[last], W, b, rows)
    elif bias is not None:
        raise InputError("a bias needs its weight matrix; pass weight too")
    for name, X in named.items():
        layers[name].add(X, labels, logits)
    return report.of(layers)


def _labelled(X: Any, labels: Any, layout: Layout) -> tuple[np.ndarray, np.ndarray, Classes]:
    labels = label_vector(labels)
    rows, precision = labelled_rows("X", X, labels, layout.with_whole_samples())
    labels = labels[counted(labels)]
    return rows, labels, Classes(FirstPass("X", precision).add(rows, labels))


def _predicted(X: np.ndarray, W: np.ndarray, b: np.ndarray, rows: list[int]) -> np.ndarray:
    classes = np.full(len(W), -1)
    classes[rows] = range(len(rows))
    parts = spans(len(X), max(2**19 // max(W.shape), 64))
    return classes[np.concatenate([np.argmax(X[part] @ W.T + b, axis=1) for part in parts])]


def _spectrum(X: Any, layout: Layout) -> np.ndarray:
    return spectrum_of(matrix("X", X, layout), precision_shown("X", X))


def _classifier(
    classes: Classes, weight: Any, bias: Any
) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """The weight and the bias of the classes present, in their order."""
    W, (K, d) = matrix("weight", weight).astype(float), classes.means.shape
    b = np.zeros(len(W)) if bias is None else matrix("bias", bias).ravel()
    if W.shape[1] != d or len(W) < K:
        raise InputError(
            f"weight must have {d} columns, as {classes.name} has, and a row for each of the {K} "
            f"classes, got shape {W.shape}"
        )
    if len(b) != len(W):
        raise InputError(f"bias must have {len(W)} values, one for each output, got {len(b)}")
    if (rows := classes.rows(len(W))) is None:
        names = [repr(label) for label in classes.labels.tolist()]
        shown = ", ".join(names if K <= 6 else [*names[:3], "...", *names[-2:]])
        raise InputError(
            f"with a weight matrix, each label must be its class's row number, from 0 to "
            f"{len(W) - 1}, got {shown}; replace the labels with the numbers that the classifier "
            "was trained on (subtract 1 if they count from 1), or leave the weight out"
        )
    return W, b, rows
