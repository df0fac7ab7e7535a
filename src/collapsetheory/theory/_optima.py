"""The proven global optima of the model family."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from collapsetheory._core.errors import InputError
from collapsetheory.theory import _citations
from collapsetheory.theory._arithmetic import Arithmetic, Number, as_typed
from collapsetheory.theory._fits import Softmax, Squared
from collapsetheory.theory._problem import DUFM
from collapsetheory.theory._separable import Form, Separable, Term
from collapsetheory.theory._solution import Solution, check_size


class UnknownOptimumError(InputError):
    """No global optimum is proved for this problem."""


def optimum(p: DUFM) -> Solution:
    r"""Return the proven global optimum.

    | Loss | Layers | Also allowed |
    |---|---|---|
    | squared | linear, or L = 1 | class sizes, any width, `nonnegative` |
    | squared | linear, or L = 1 | a free bias, any width |
    | squared | L = 1 | a decayed bias, any width |
    | squared | ReLU, K <= 2 | `nonnegative` |
    | cross-entropy | L = 1 | a bias |
    | cross-entropy | L = 1, `nonnegative` | class sizes |

    Papers scale their penalties differently. To convert, multiply a paper's objective until its fit
    is the mean over samples of $\frac12\|f - y\|^2$, or of the cross-entropy. Each decay is then
    twice the coefficient of its squared norm. For example $\frac1N\|WH - Y\|^2 + \mu\|W\|^2$ has
    `weight_decay` $= \mu$ and twice our loss, and a penalty $\frac{\mu}{2N}\|H\|^2$ has
    `feature_decay` $= \mu/N$.

    Raises:
        UnknownOptimumError: For any other problem.

    Examples:
        >>> s = optimum(DUFM(L=1, K=4, weight_decay=0.05, bias=True))
        >>> s.origin, round(s.loss, 12), s.ranks
        ('simplex', 0.135, (3,))
    """
    linear, balanced = p.L == 1 or p.activation == "linear", isinstance(p.n, int)
    width = p.width or p.K
    if p.loss == "squared" and not p.bias:
        if linear:
            return _orthogonal(p, orthogonal_source(p))
        if balanced and min(2, width) >= p.K:
            return _orthogonal(p, _citations.TWO_CLASS_PAPER)
    elif p.loss == "squared":
        solved = p.L == 1 or (linear and not p.bias_decay)
        if solved and balanced and not p.nonnegative and p.K > 1:
            return _Biased(p)
    elif p.L == 1 and p.nonnegative:
        if not p.bias and width >= p.K:
            return _orthogonal(p, orthogonal_source(p))
    elif p.L == 1 and balanced and width >= p.K - 1:
        return simplex(p)
    raise UnknownOptimumError(f"no global optimum is proved for {_summary(p)}. {_advice(p)}")


def orthogonal_source(p: DUFM) -> str:
    """Who found the orthogonal solution of a problem without ReLUs."""
    if p.loss != "squared":
        return _citations.DANG_NONNEGATIVE
    plain = p.L == 1 and isinstance(p.n, int) and (p.width or p.K) >= p.K
    return _citations.TIRER_BRUNA if plain else _citations.DANG_LINEAR


def simplex(p: DUFM) -> Separable:
    """Neural collapse under cross-entropy without ReLUs: a simplex in every layer."""
    p.require_width("DNC", p.K - 1)
    return Separable(
        p,
        "simplex",
        _citations.ZHU if p.L == 1 else _citations.GARROD_KEATING,
        lambda m, K: Form(Softmax(K - 1), [Term(K - 1, 1)]),
        lambda: _symmetric(_simplex_basis(p.K)[:-1]),
    )


def paired(p: DUFM) -> Solution:
    r"""Return the low-rank construction for deep linear cross-entropy, for even K.

    The classes form pairs with opposite features, and each layer has rank K/2. The loss is
    $\min_\beta \log(1 + (K-2)e^{-\beta} + e^{-2\beta}) + (L+1)\bar\lambda K(2\beta)^{2/(L+1)}/4$.
    It beats DNC for K >= 4 at L >= 3 and for K >= 6 at L = 2, and it is not known to be optimal.

    Examples:
        >>> import collapsetheory as ct
        >>> p = ct.DUFM(L=3, K=4, loss="cross-entropy", activation="linear")
        >>> ct.paired(p).loss < ct.dnc(p).loss
        True
    """
    p.require("the paired construction", "loss", "activation", "width")
    if p.loss != "cross-entropy" or (p.L > 1 and p.activation != "linear") or p.K % 2:
        raise InputError(
            "the paired construction needs loss='cross-entropy', activation='linear' and an even "
            f"K, got {p.loss!r}, {p.activation!r} and K={p.K}"
        )
    p.require_width("the paired construction", p.K // 2)
    return Separable(
        p,
        "paired",
        _citations.GARROD_KEATING,
        lambda m, K: Form(Softmax(K - 2, 1), [Term(K / 2, 1, gain=4)]),
        lambda: _symmetric(np.kron(np.eye(p.K // 2), [1, -1]) / np.sqrt(2)),
    )


class MaxMargin(NamedTuple):
    """The direction that cross-entropy solutions approach as the decays vanish.

    Attributes:
        W: The classifier, K x (K-1).
        M: The class means, (K-1) x K.
    """

    W: np.ndarray
    M: np.ndarray

    @property
    def logits(self) -> np.ndarray:
        """``W @ M``, which is I - J/K whatever the class sizes."""
        return self.W @ self.M

    @property
    def classifier_gram(self) -> np.ndarray:
        """The K x K inner products of the classifier's rows."""
        return self.W @ self.W.T

    @property
    def mean_gram(self) -> np.ndarray:
        """The K x K inner products of the class means."""
        return self.M.T @ self.M


def max_margin(p: DUFM) -> MaxMargin:
    """Return the SELI geometry of Thrampoulidis et al. (2022), for L = 1 and any class sizes.

    It has the least penalty among networks whose margins are all at least 1. It is a limit, and
    has no loss at a finite decay.

    Examples:
        >>> max_margin(DUFM(L=1, K=2, n=[9, 1], loss="cross-entropy")).logits.round(12)
        array([[ 0.5, -0.5],
               [-0.5,  0.5]])
    """
    p.require("the max-margin limit", "loss", "n", "width")
    if p.L > 1 or p.loss != "cross-entropy":
        raise InputError(
            f"the max-margin limit needs L=1 and loss='cross-entropy', got {p.L} and {p.loss!r}"
        )
    p.require_width("the max-margin limit", p.K - 1)
    check_size(2 * p.K**2)
    root = np.sqrt(p.class_sizes)
    left, s, right = np.linalg.svd((np.eye(p.K) - 1 / p.K) * root)
    half, balance = np.sqrt(s[:-1]), (p.decays[0] / p.decays[1]) ** 0.25
    return MaxMargin(left[:, :-1] * half * balance, half[:, None] * right[:-1] / root / balance)


def _orthogonal(p: DUFM, citation: str) -> Separable:
    """One neuron for each class, the largest classes first."""
    kept = min(p.width or p.K, p.K)
    sizes = {p.n: kept} if isinstance(p.n, int) else Counter(sorted(p.n, reverse=True)[:kept])

    def form(m: Arithmetic, K: Number) -> Form:
        squared, terms = p.loss == "squared", []
        for n, count in sizes.items():
            size = m.number(n * p.K) / p.N
            count = K if count == p.K else count
            terms.append(Term(count, count * size / K, 1 if squared else (K - 1) / K, size))
        lost = m.number(p.N - sum(n * count for n, count in sizes.items())) / (2 * p.N)
        return Form(Squared() if squared else Softmax(K - 1), terms, lost)

    def vectors() -> tuple[np.ndarray, np.ndarray]:
        right = np.zeros((kept, p.K))
        right[np.arange(kept), np.argsort(-p.class_sizes, kind="stable")[:kept]] = 1
        if p.loss == "squared":
            return right.T, right
        return (right.T - 1 / p.K) * np.sqrt(p.K / (p.K - 1)), right

    return Separable(p, "orthogonal", citation, form, vectors)


class _Biased(Separable):
    """Squared loss with a bias: a simplex, and the mean direction, which the bias shares."""

    def __init__(self, p: DUFM) -> None:
        width = p.width or p.K
        self._uses_mean = width >= p.K and p.bias_decay > 0

        def form(m: Arithmetic, K: Number) -> Form:
            decay = m.number(as_typed(p.bias_decay))
            rho, count = decay / (1 + decay), K - 1 if width >= p.K - 1 else width
            terms = [Term(count, count / K)]
            if self._uses_mean:
                return Form(Squared(), [*terms, Term(1, rho / K)])
            return Form(Squared(), terms, (K - 1 - count + rho) / (2 * K))

        source = _citations.ZHOU if p.bias_decay or width < p.K else _citations.TIRER_BRUNA
        super().__init__(
            p,
            "simplex",
            source if p.L == 1 else _citations.DANG_LINEAR,
            form,
            lambda: _symmetric(_simplex_basis(p.K)[: self.width]),
        )
        decay = p.bias_decay * p.K * self._level() ** 2 / 2  # the form counts it as fit
        self.fit, self.penalty = self.fit - decay, self.penalty + decay

    def _level(self) -> float:
        p = self.problem
        share = p.bias_decay / (1 + p.bias_decay)
        left = min(p.K * p.mean_decay / share, 1) if self._uses_mean else 1
        return left / (1 + p.bias_decay) / p.K

    def _bias(self) -> np.ndarray:
        return np.full(self.problem.K, self._level())


def _simplex_basis(K: int) -> np.ndarray:
    """Orthonormal rows: K - 1 that sum to zero, then the constant one."""
    from scipy.linalg import helmert

    check_size(K * K)
    return np.roll(helmert(K, full=True), -1, axis=0)


def _symmetric(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return rows.T, rows


def _summary(p: DUFM) -> str:
    return ", ".join([f"L={p.L}", f"K={p.K}", *p.departures.values()])


def _advice(p: DUFM) -> str:
    if set(p.departures) <= {"loss", "width"} and p.L > 1:
        return "The known constructions are ct.dnc, ct.srg and ct.best_known"
    if set(p.departures) <= {"loss", "activation", "width"} and p.L > 1:
        return "The known constructions are ct.dnc and ct.paired"
    if set(p.departures) == {"loss", "n"} and p.L == 1:
        return "ct.max_margin gives its limit as the decays vanish"
    return "ct.train finds solutions by gradient descent"
