"""The best classifier at a given decay.

With the other factors in balance, a block's share of the loss at the classifier u is

    F(u) = fit(u) + (L+1)/2 · x ‖u‖^(2/(L+1)),        x = λ̄ C^(1/(L+1)).

F is not convex. But each of its stationary points solves a ridge problem, min fit(u) + μ‖u‖²/2, and
those solutions form one path from u = 0. The path is scanned from heavy μ to light, and Newton's
method finishes wherever F stops falling along it.
"""

from typing import NamedTuple

import numpy as np

from collapsetheory._core.arrays import BoolArray, IntArray
from collapsetheory.theory.classifiers._newton import Penalty, descend, downhill, softmax
from collapsetheory.theory.classifiers._program import (
    Coordinates,
    MarginProgram,
    PerProblem,
    inner,
)

_FIRST_MARGIN = 0.3  # the largest one where the scan begins; the fit is nearly linear up to there
_NO_SLOPE = 1e-26  # the square of what rounding leaves of class means that are all alike
_SHORTEST_STRIDE, _LONGEST_STRIDE = 0.5, 4.0  # in log μ
_SCAN_TOLERANCE = 0.1
_FINAL_TOLERANCE = 1e-13  # before the last step, which squares it


class Fitted(NamedTuple):
    """The lowest local minimum of F other than zero, for each problem. Zero may be lower.

    Attributes:
        classifiers: Its coordinates, which are zero if there is none.
        fit: The first term of F.
        penalty: The second, which is infinite if there is none.
        converged: Whether Newton's method did.
    """

    classifiers: Coordinates
    fit: PerProblem
    penalty: PerProblem
    converged: BoolArray


def zero_fit(program: MarginProgram) -> PerProblem:
    """Return F(0): log K, times the block's share of the classes."""
    return inner(program.shares, np.log1p(program.counts.sum(axis=2)))


def least_loss(program: MarginProgram, L: PerProblem, price: PerProblem) -> PerProblem:
    """Return the least value of F, zero included, for each problem's L and price x."""
    best = best_classifiers(program, L, price)
    return np.minimum(best.fit + best.penalty, zero_fit(program))


def best_classifiers(program: MarginProgram, L: PerProblem, price: PerProblem) -> Fitted:
    """Minimise F, for each problem's L and price x."""
    return minima_from(program, L, price, *_scan(program, L, price))


def minima_from(
    program: MarginProgram, L: PerProblem, price: PerProblem, owners: IntArray, starts: Coordinates
) -> Fitted:
    """Descend on F from some starts, each in the problem that `owners` names, and keep the best."""
    best = Fitted(
        classifiers=np.zeros((len(L), starts.shape[1])),
        fit=zero_fit(program),
        penalty=np.full(len(L), np.inf),
        converged=np.ones(len(L), dtype=bool),
    )
    if not owners.size:
        return best
    penalty = Penalty(price[owners], 1 / (L[owners] + 1))
    ends = descend(program.take(owners), penalty, starts, _FINAL_TOLERANCE)
    local = Fitted(ends.classifiers, ends.fit, penalty.at(ends.classifiers), ends.converged)
    lowest = np.full(len(L), np.inf)
    np.minimum.at(lowest, owners, local.fit + local.penalty)
    wins = local.fit + local.penalty == lowest[owners]
    for field, local_field in zip(best, local, strict=True):
        field[owners[wins]] = local_field[wins]
    return best


def first_point(program: MarginProgram) -> tuple[Coordinates, PerProblem]:
    """Return a short step down the fit's slope from zero, and the ridge μ that it nearly suits.

    Where the fit has no slope, no classifier is of any use, and both are zero.
    """
    uniform = program.counts / (1 + program.counts.sum(axis=2, keepdims=True))
    slope = program.pull(program.shares[..., None] * uniform)
    largest = np.abs(program.margins(slope)).max(axis=(1, 2), where=program.counts > 0, initial=0)
    ridge = np.where(largest > _NO_SLOPE, largest / _FIRST_MARGIN, 0)
    return slope / np.where(ridge > 0, ridge, np.inf)[:, None], ridge


def _scan(program: MarginProgram, L: PerProblem, price: PerProblem) -> tuple[IntArray, Coordinates]:
    """Return the last point of each stretch of the path on which F falls, with its problem.

    F falls where the excess e = log(μ ‖u‖^(2L/(L+1)) / x) is positive. As μ falls, ‖u‖ grows and
    μ‖u‖ shrinks, so e changes no faster than log μ does: a stride of |e| skips no change of sign.
    """
    classifiers, ridge = first_point(program)
    active = np.flatnonzero(ridge > 0)
    if not active.size:
        return active, classifiers[:0]
    program, L, price = program.take(active), L[active], price[active]
    classifiers, log_ridge = classifiers[active], np.log(ridge[active])
    lowest = zero_fit(program)
    # At L = 1 the minimum can lie before the first point.
    was_falling, previous = L == 1, classifiers
    owners, starts = [], []
    while True:
        penalty = Penalty(np.exp(log_ridge), np.ones(len(active)))
        classifiers, fit, tangents, _ = descend(program, penalty, classifiers, _SCAN_TOLERANCE)
        deep = Penalty(price, 1 / (L + 1))
        lowest = np.minimum(lowest, fit + deep.at(classifiers))
        excess = log_ridge - np.log(deep.ridge(classifiers))
        is_falling = excess > 0
        # The other L factors of a stationary point pay this much, and more at a lighter ridge.
        log_floor = np.log(L * price / 2) + (np.log(price) - log_ridge) / L
        is_last = ~(log_floor < np.log(lowest))
        for ended, points in (
            (was_falling & ~is_falling, previous),
            (is_last & is_falling, classifiers),
        ):
            owners.append(active[ended])
            starts.append(points[ended])

        going = np.flatnonzero(~is_last)
        if not going.size:
            break
        if going.size < active.size:
            program, active = program.take(going), active[going]
        L, price, lowest = L[going], price[going], lowest[going]
        was_falling, previous = is_falling[going], classifiers[going]
        strides = np.abs(excess[going]).clip(_SHORTEST_STRIDE, _LONGEST_STRIDE)
        log_ridge = log_ridge[going] - strides
        lighter = Penalty(np.exp(log_ridge), np.ones(len(active)))
        predicted = strides[:, None] * tangents[going]
        classifiers, _ = downhill(program, lighter, previous, softmax(program, previous), predicted)
    return np.concatenate(owners), np.concatenate(starts)
