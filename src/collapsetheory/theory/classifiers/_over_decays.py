"""What the best classifier gives over many decays: rough losses, and the tie with zero.

F, its price x and the path of ridge problems are those of `_at_a_decay`.
"""

import numpy as np

from collapsetheory.theory.arithmetic import floats
from collapsetheory.theory.classifiers._at_a_decay import best_classifiers, first_point, zero_fit
from collapsetheory.theory.classifiers._newton import Penalty, descend, downhill, softmax
from collapsetheory.theory.classifiers._program import (
    MarginProgram,
    PerProblem,
    inner,
)
from collapsetheory.theory.reduction import decay_term

_ROUGH_STRIDE, _MOST_ROUGH_STRIDES, _POINTS_PER_STRIDE = 1.25, 30, 32
_ROUGH_TOLERANCE = 0.03
_LEFT_ZERO = 0.7  # a fit below this share of zero's is past the hump that surrounds zero
_MOST_TIE_STEPS = 50  # the iteration is superlinear, and takes about five
_TIE_TOLERANCE = 1e-13


def rough_losses(program: MarginProgram, L: int, prices: PerProblem) -> PerProblem:
    """Estimate the least F of one problem at many prices, to about 0.02%, from one path.

    With R(μ) the least value of the ridge problem, it is min_μ R(μ) + (L/2) (x^(L+1)/μ)^(1/L). The
    slope of R is ‖u‖²/2, so a few points give log R to third order.
    """
    classifiers, ridge = first_point(program)
    at_zero, ones = zero_fit(program), np.ones(1)
    points = []
    for _ in range(_MOST_ROUGH_STRIDES if ridge[0] else 0):
        penalty = Penalty(ridge, ones)
        classifiers, fit, tangents, _ = descend(program, penalty, classifiers, _ROUGH_TOLERANCE)
        decay = penalty.at(classifiers)
        points.append(np.r_[np.log(ridge), np.log(fit + decay), decay / (fit + decay)])
        stationary_price = ridge * inner(classifiers, classifiers) ** (L / (L + 1))
        if stationary_price < prices.min() and fit < _LEFT_ZERO * at_zero:
            break
        ridge = ridge * np.exp(-_ROUGH_STRIDE)
        seen, predicted = softmax(program, classifiers), _ROUGH_STRIDE * tangents
        classifiers, _ = downhill(program, Penalty(ridge, ones), classifiers, seen, predicted)
    if len(points) < 2:
        return np.repeat(at_zero, len(prices))

    log_ridges, values, slopes = np.transpose(points)
    s = np.linspace(0, 1, _POINTS_PER_STRIDE)[:, None]
    rise = np.diff(values)
    first_bend, last_bend = -_ROUGH_STRIDE * slopes[:-1] - rise, _ROUGH_STRIDE * slopes[1:] + rise
    hermite = values[:-1] + s * rise + s * (1 - s) * ((1 - s) * first_bend + s * last_bend)
    between = (log_ridges[:-1] - _ROUGH_STRIDE * s).ravel()
    others = L / 2 * np.exp(((L + 1) * np.log(prices)[:, None] - between) / L)
    least: PerProblem = np.minimum((np.exp(hermite.ravel()) + others).min(axis=1), at_zero)
    return least


def critical_prices(program: MarginProgram, L: PerProblem) -> PerProblem:
    """Return the price from which zero is the minimum, by Dinkelbach's method."""
    at_zero = zero_fit(program)
    classifiers, ridge = first_point(program)
    first_slope = ridge * np.sqrt(inner(classifiers, classifiers))  # the answer at L = 1
    prices = np.where(L == 1, first_slope, 0)
    active = np.flatnonzero((L > 1) & (ridge > 0))
    classifiers, fit = classifiers[active], softmax(program, classifiers).fit[active]
    for _ in range(_MOST_TIE_STEPS if active.size else 0):
        sizes = np.sqrt(inner(classifiers, classifiers))
        penalties = floats(decay_term(np.where(sizes, sizes, 1), L[active], 1))
        ties = (at_zero[active] - fit) / penalties
        rising = ties > prices[active] * (1 + _TIE_TOLERANCE)
        active = active[rising]
        if not active.size:
            break
        prices[active] = ties[rising]
        classifiers, fit, _, _ = best_classifiers(program.take(active), L[active], prices[active])
    return prices
