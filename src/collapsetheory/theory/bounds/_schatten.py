"""Weight decay on linear layers as a Schatten quasi-norm of their product."""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.checks import number, whole
from collapsetheory._core.rounding import DOUBLE, precision_in, precision_of, spectrum_of
from collapsetheory.theory.blocks import denoised, singular_values
from collapsetheory.theory.model import (
    CLASSIC_VARIANTS,
    DUFM,
    MAX_L,
    check_problem,
    check_size,
    real_array,
)

# The departures that leave the layers before the classifier, and their penalty, as they are.
_COVERED = (*CLASSIC_VARIANTS, "label_smoothing")


def deep_factorisation(X: ArrayLike, depth: int) -> list[Annotated[FloatArray, "row", "column"]]:
    r"""Return $A_1, \dots, A_m$ with $A_m \cdots A_1 = X$ and the least $\sum_l \|A_l\|^2/2$.

    That least value is $\frac{m}{2}\sum_i \sigma_i(X)^{2/m}$, where m is `depth`. As in
    `schatten_norm`, singular values that the rounding of X explains count as zero.

    Args:
        X: A matrix of shape (a, b).
        depth: The number of factors. The inner ones are square, of side min(a, b).

    Examples:
        >>> sum(float((A**2).sum()) / 2 for A in deep_factorisation([[9.0]], 2))
        9.0
    """
    matrix = real_array("X", X)
    depth = whole("depth", depth, most=MAX_L)
    if depth == 1:
        return [matrix.copy()]
    check_size(depth * min(matrix.shape) ** 2)
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    precision = precision_of(X).joined(precision_in(matrix)) if matrix.size else DOUBLE
    if precision != DOUBLE:
        values = spectrum_of(matrix, precision)
    roots = denoised(values, matrix.shape) ** (1 / depth)
    inner = [np.diag(roots) for _ in range(depth - 2)]
    return [roots[:, None] * right, *inner, left * roots]


class SchattenBound(NamedTuple):
    """A network against the Schatten bound.

    Attributes:
        penalty: The decay terms of H1, W1, ..., W_{L-1}.
        bound: The least that they can be, if the hypothesis holds.
        cut: The largest share of a layer's norm that a ReLU before the last one removes.
        hypothesis_holds: Whether `cut` is within the tolerance.
    """

    penalty: float
    bound: float
    cut: float
    hypothesis_holds: bool

    @property
    def slack(self) -> float:
        """`penalty - bound`. It can be negative if the hypothesis fails."""
        return self.penalty - self.bound


def schatten_bound(
    p: DUFM, weights: Sequence[ArrayLike], tolerance: float = 1e-12
) -> SchattenBound:
    r"""Hold a network against the Schatten bound.

    If no ReLU before the last one cuts anything, the penalty on $H_1, W_1, \dots, W_{L-1}$ is at
    least
    $\frac{L}{2}(\lambda_H\lambda_1\cdots\lambda_{L-1})^{1/L}\sum_i\sigma_i(\tilde H_L)^{2/L}$,
    where $\tilde H_L$ is the last layer's features before their ReLU. It bounds no other network.

    Args:
        p: The problem.
        weights: ``[H1, W1, ..., WL]``.
        tolerance: The share of a layer's norm that a ReLU may cut.

    Examples:
        >>> import collapsetheory as ct
        >>> p = ct.DUFM(L=3, K=4)
        >>> result = schatten_bound(p, ct.dnc(p).weights())
        >>> result.hypothesis_holds, abs(result.slack) < 1e-15
        (True, True)
    """
    check_problem(p)
    p.require("the Schatten bound", *_COVERED)
    tolerance = number("tolerance", tolerance, 0)
    arrays = p.checked(weights)
    factors, decays = arrays[: p.L], p.decays[: p.L]
    inputs = p.features(arrays)[:-1]
    before = [factors[0], *(W @ H for W, H in zip(factors[1:], inputs, strict=True))]

    cut = 0.0 if p.is_linear else max(map(_negative_share, before[1:-1]), default=0.0)
    squares = [np.vdot(factor, factor) for factor in factors]
    penalty = np.dot(decays, squares) / 2
    mean_decay = math.exp(np.log(decays).mean())
    bound = p.L / 2 * mean_decay * np.sum(singular_values(before[-1]) ** (2 / p.L))
    return SchattenBound(float(penalty), float(bound), cut, cut <= tolerance)


def _negative_share(layer: FloatArray) -> float:
    """The share of a layer's norm that its ReLU removes."""
    if not layer.any():
        return 0.0
    return float(np.linalg.norm(np.minimum(layer, 0)) / np.linalg.norm(layer))
