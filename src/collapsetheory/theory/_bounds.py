"""Schatten quasi-norms, and two bounds on the objective."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.checks import number, whole
from collapsetheory.theory._fits import Squared
from collapsetheory.theory._noise import denoised
from collapsetheory.theory._problem import DUFM, MAX_L, real_array
from collapsetheory.theory._solution import check_size


def deep_factorisation(X: ArrayLike, depth: int) -> list[np.ndarray]:
    r"""Return $A_1, \dots, A_m$ with $A_m \cdots A_1 = X$ and the least $\sum_l \|A_l\|^2/2$.

    That least value is $\frac{m}{2}\sum_i \sigma_i(X)^{2/m}$, where m is `depth`.

    Examples:
        >>> sum(float((A**2).sum()) / 2 for A in deep_factorisation([[9.0]], 2))
        9.0
    """
    X, depth = real_array("X", X), whole("depth", depth, most=MAX_L)
    if depth == 1:
        return [X.copy()]
    check_size(depth * min(X.shape) ** 2)
    left, s, right = np.linalg.svd(X, full_matrices=False)
    root = denoised(s, X.shape) ** (1 / depth)
    return [root[:, None] * right, *(np.diag(root) for _ in range(depth - 2)), left * root]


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

    Examples:
        >>> import collapsetheory as ct
        >>> p = ct.DUFM(L=3, K=4)
        >>> result = schatten_bound(p, ct.dnc(p).weights())
        >>> result.hypothesis_holds, abs(result.slack) < 1e-15
        (True, True)
    """
    tolerance = number("tolerance", tolerance, 0)
    w, decays = p.checked(weights)[: p.L], p.decays[: p.L]
    before = [w[0], *(W @ H for W, H in zip(w[1:], p.features(weights), strict=False))]
    cuts = [np.linalg.norm(np.minimum(x, 0)) / np.linalg.norm(x) for x in before[1:-1] if x.any()]
    cut = float(max(cuts, default=0)) if p.activation == "relu" else 0.0
    penalty = sum(decay * np.vdot(x, x) for decay, x in zip(decays, w, strict=True)) / 2
    mean = math.exp(np.log(decays).mean())
    bound = p.L / 2 * mean * np.sum(_singular_values(before[-1]) ** (2 / p.L))
    return SchattenBound(float(penalty), float(bound), cut, cut <= tolerance)


def lower_bound(p: DUFM) -> float:
    r"""Return a value that no network goes below, collapsed or not, at any width.

    The outputs' nuclear norm is at most the product of all the Frobenius norms. That gives DNC's
    loss with $K^{2/(L+1)}$ in place of the cost index K: tight at L = 1, and weak after.

    Examples:
        >>> round(lower_bound(DUFM(L=1, K=10, weight_decay=0.01)), 12)
        0.095
    """
    p.require("the lower bound", "width", "activation", "nonnegative")
    x = p.K ** (2 / (p.L + 1)) * p.mean_decay
    best = Squared().minimise(p.L, np.array([x]))
    return best.loss.item() * (1 - 2e-14 * bool(best.scale))  # rounded down


def _singular_values(X: np.ndarray) -> np.ndarray:
    return denoised(np.linalg.svd(X, compute_uv=False), X.shape)
