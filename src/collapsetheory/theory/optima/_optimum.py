"""Which theorem, if any, gives a problem's global optimum."""

from collapsetheory._core.errors import InputError
from collapsetheory.theory._citations import DERIVED_HERE, TWO_CLASS_PAPER
from collapsetheory.theory.arithmetic import FLOAT
from collapsetheory.theory.bounds import index_bound
from collapsetheory.theory.model import CLASSIC_VARIANTS, DUFM, Solution, check_problem
from collapsetheory.theory.optima._biased_simplex import BiasedSimplex
from collapsetheory.theory.optima._orthogonal import Orthogonal, orthogonal_source
from collapsetheory.theory.optima._simplex import Simplex

_ROUNDING = 1e-12  # relative; a bound that is attained is rounded down by less than this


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
    | cross-entropy | ReLU, K = 2 | `nonnegative` |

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
    check_problem(p)
    theorems = {"squared": _under_squares, "cross-entropy": _under_cross_entropy}
    is_covered = p.loss in theorems and set(p.departures) <= set(CLASSIC_VARIANTS)
    solution = theorems[p.loss](p) if is_covered else None
    if solution is None:
        summary = ", ".join([f"L={p.L}", f"K={p.K}", *p.departures.values()])
        raise UnknownOptimumError(f"no global optimum is proved for {summary}. {_advice(p)}")
    return solution


def _under_squares(p: DUFM) -> Solution | None:
    if p.bias:
        is_covered = p.L == 1 or (p.is_linear and not p.bias_decay)
        if is_covered and p.is_balanced and not p.nonnegative and p.K > 1:
            return BiasedSimplex(p)
    elif p.is_linear:
        return Orthogonal(p, orthogonal_source(p))
    elif p.K <= 2 and p.is_balanced and p.allows_width(p.K):
        return Orthogonal(p, TWO_CLASS_PAPER)
    return None


def _under_cross_entropy(p: DUFM) -> Solution | None:
    if p.L > 1:
        is_covered = p.K == 2 and not p.is_linear and not p.bias and p.is_balanced
        return Orthogonal(p, DERIVED_HERE) if is_covered and p.allows_width(p.K) else None
    if p.nonnegative and not p.bias and p.allows_width(p.K):
        return Orthogonal(p, orthogonal_source(p))
    if not p.nonnegative and p.is_balanced and p.allows_width(p.K - 1):
        return Simplex(p)
    return None


def _advice(p: DUFM) -> str:
    """What the package does know of a problem without a proven optimum."""
    departures = set(p.departures)
    if p.L > 1 and departures <= {"loss", "width"}:
        known = (
            "The known constructions are ct.dnc, ct.srg and ct.best_known, and ct.bracket says "
            "how far from optimal they can be"
        )
        if _dnc_has_the_least_index(p):
            return f"DNC is proved optimal only in the limit of a vanishing decay. {known}"
        return known
    if p.L > 1 and departures <= {"loss", "activation", "width"}:
        return "The known constructions are ct.dnc and ct.paired"
    if p.L == 1 and departures == {"loss", "n"}:
        return "ct.best_known computes it, and ct.max_margin gives its limit as the decays vanish"
    if p.L == 1 and departures <= {"loss", "bias", "n"}:
        return "ct.best_known computes it numerically, and so does ct.train"
    if p.L > 1 and departures <= {"loss", "bias", "n", "width"}:
        return "The known solutions are ct.dnc, ct.srg and ct.best_known, and ct.train finds others"
    return "ct.train finds solutions by gradient descent"


def _dnc_has_the_least_index(p: DUFM) -> bool:
    of_dnc = float(p.loss_function.dnc_index(FLOAT, p.L, p.K))
    return p.allows_width(p.K) and of_dnc * (1 - _ROUNDING) <= index_bound(p)
