"""The two sides between which a problem's optimum lies."""

import math
from contextlib import suppress
from dataclasses import dataclass, field

from collapsetheory._core.arrays import BoolArray, FloatArray
from collapsetheory._core.errors import InputError
from collapsetheory.atlas._plain import entry
from collapsetheory.atlas._references import references
from collapsetheory.theory import DUFM, Solution, index_bound, lower_bound
from collapsetheory.theory.arithmetic import FLOAT, Number, floats
from collapsetheory.theory.model import check_problem

_ROUNDING = 1e-12  # relative; a bound that is attained is rounded down by less than this
_RATIO_DECIMALS = 4


@dataclass(frozen=True)
class Bracket:
    """What is known of a problem's optimum, from below and from above. It prints as two lines.

    Attributes:
        lower: No network's objective is below this.
        upper: The least known loss, within the problem's width if it has one.
        index_lower: No network's cost index κ is below this. It is 0, and `index_upper` is
            infinite, for a variant that has no such bound.
        index_upper: The least known cost index. It need not be that of `solution`.
        meets: Whether `solution` is proved optimal at these decays.
        solution: The known solution whose loss is `upper`.
    """

    lower: float
    upper: float
    index_lower: float
    index_upper: float
    meets: bool
    solution: Solution = field(compare=False)

    @property
    def ratio(self) -> float:
        """`upper` over `lower`: the most by which the best known loss can exceed the optimum."""
        return 1.0 if self.meets else self.upper / self.lower

    @property
    def index_meets(self) -> bool:
        """Whether the least cost index is known, and with it the optimum as the decay vanishes."""
        return self.index_upper * (1 - _ROUNDING) <= self.index_lower

    @property
    def index_ratio(self) -> float:
        """`index_upper` over `index_lower`. `ratio` tends to this as the decay vanishes."""
        if not self.index_lower:
            return math.inf
        return 1.0 if self.index_meets else self.index_upper / self.index_lower

    def __str__(self) -> str:
        of_loss = f"The best known is at most {rounded_up(self.ratio)} times that."
        if self.meets:
            name = "The zero network" if self.solution.is_zero else "The best known solution"
            of_loss = f"{name} is optimal."
        of_index = f"The least known is at most {rounded_up(self.index_ratio)} times that."
        if self.index_meets:
            of_index = "That is attained, so the two sides meet as the decay vanishes."
        lines = [f"No network has a loss below {self.lower!r}. {of_loss}"]
        if math.isfinite(self.index_upper):  # it is not if the width is too small for all classes
            lines.append(f"No network has a cost index below {self.index_lower!r}. {of_index}")
        return "\n".join(lines)


def bracket(p: DUFM) -> Bracket:
    """Return the lower bound and the best known loss, the same for κ, and whether they meet.

    Where `optimum` applies, both sides are its loss. Elsewhere the lower side is `lower_bound`, and
    the two meet only under a decay so heavy that the zero network is proved optimal.

    Raises:
        InputError: For a variant that has no lower bound, or no known solution.

    Examples:
        >>> found = bracket(DUFM(L=4, K=2, loss="cross-entropy"))
        >>> found.meets, found.ratio, round(found.index_upper**5)
        (True, 1.0, 16)
        >>> bracket(DUFM(L=4, K=10)).meets
        False
    """
    check_problem(p)
    return bracket_among(p, references(p))


def bracket_among(p: DUFM, solutions: dict[str, Solution]) -> Bracket:
    """Return `bracket`, for a caller who has the problem's `references` already.

    Examples:
        >>> p = DUFM(L=3, K=7)
        >>> bracket_among(p, references(p)) == bracket(p)
        True
    """
    if not solutions:
        raise InputError(
            f"a bracket needs a known solution, and there is none for L={p.L}, K={p.K} with "
            f"{' and '.join(p.departures.values())}. ct.train finds solutions by gradient descent"
        )
    if "optimum" in solutions:
        return _of_an_optimum(solutions["optimum"])
    lower = lower_bound(p)
    # A tie goes to the best known solution, which comes last.
    best = min(reversed(solutions.values()), key=lambda solution: solution.loss)
    index_lower, index_upper = _index_sides(p, solutions)
    return Bracket(
        lower=lower,
        upper=best.loss,
        index_lower=index_lower,
        index_upper=index_upper,
        meets=bool(zero_is_optimal(lower, p.loss_function.zero_loss(FLOAT, p.K))),
        solution=best,
    )


def _index_sides(p: DUFM, solutions: dict[str, Solution]) -> tuple[float, float]:
    """The bound on the cost index and the least known one, or 0 and infinity without a bound."""
    try:
        lower = index_bound(p)
    except InputError:
        return 0.0, math.inf
    candidates = list(solutions.values())
    if "best known" in solutions and (p.allows_width(p.K) or not p.loss_function.needs_full_rank):
        candidates.append(entry(p.L, p.K, width=p.width, loss=p.loss))
    return lower, min(solution.cost_index for solution in candidates)


def zero_is_optimal(lower: FloatArray | float, zero_loss: Number) -> BoolArray:
    """Whether a lower bound has reached the zero network's loss, but for its own rounding."""
    return floats(lower) >= floats(zero_loss) * (1 - _ROUNDING)


def rounded_up(ratio: float) -> str:
    """Write a ratio that is an upper bound, so that it stays one.

    Examples:
        >>> rounded_up(1.23451), rounded_up(1.5)
        ('1.2346', '1.5000')
    """
    if math.isinf(ratio):
        return "inf"
    scale = 10**_RATIO_DECIMALS
    return f"{math.ceil(ratio * scale) / scale:.{_RATIO_DECIMALS}f}"


def _of_an_optimum(best: Solution) -> Bracket:
    """Both sides are the optimum's. The lower ones are the bounds, wherever those are as tight."""
    lower, index_lower = best.loss * (1 - _ROUNDING), best.cost_index * (1 - _ROUNDING)
    with suppress(InputError):  # some variants have no bound
        lower = max(lower, lower_bound(best.problem))
        index_lower = max(index_lower, index_bound(best.problem))
    return Bracket(lower, best.loss, index_lower, best.cost_index, meets=True, solution=best)
