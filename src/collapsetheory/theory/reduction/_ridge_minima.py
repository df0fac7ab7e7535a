"""Finding every local minimum of the ridge objective f, of which a spread spectrum has several.

With t = log u and q_i = 1/(1 + u s_i²), f falls exactly where

    g(t) = log Σ_i q_i (1 - q_i) - t/L - log(K a)

is positive, so its minima are the downward zeros of g. Each term of the sum, over u^(1/L), has one
peak: g rises before the first peak and falls after the last. In between |g''| <= 1, so the two ends
of a short enough interval show that it holds no zero, or exactly one.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from collapsetheory._core.arrays import BoolArray, FloatArray, IntArray
from collapsetheory.theory.reduction._fit import PerProblem
from collapsetheory.theory.reduction._spectra import SpectrumTable

Owners: TypeAlias = Annotated[IntArray, "interval"]  # the problem that each interval belongs to
Points: TypeAlias = Annotated[FloatArray, "interval"]

_NARROWEST = 1e-5  # in t; a dip that fits in this width is under 1e-15 of the loss
_SHALLOW_PEAK = 1e-18  # stands for L - 1 at L = 1, where the peak is at u = 0
_END_MARGIN = 1e-6  # in t; keeps g negative at the far end in spite of rounding
_MOST_NEWTON_STEPS = 200
_LEAST_SLOPE = 1e-200  # keeps a Newton step finite; one that long is replaced by a bisection
_ROOT_TOLERANCE = 2e-15  # relative, and near the rounding of g


class _Brackets(NamedTuple):
    """Intervals of t."""

    owners: Owners
    low: Points
    high: Points

    def take(self, chosen: BoolArray) -> "_Brackets":
        return _Brackets(self.owners[chosen], self.low[chosen], self.high[chosen])


@dataclass(frozen=True)
class _Descent:
    """The function g of each problem."""

    log_price: PerProblem  # log(K a)
    L: PerProblem
    spectra: SpectrumTable

    def at(self, owners: Owners, t: Points) -> tuple[Points, Points]:
        """Return g and its slope."""
        scaled = np.exp(t) * self.spectra.values[:, owners]
        residuals = 1 / (1 + scaled)
        terms = self.spectra.counts[:, owners] * (scaled * residuals) * residuals
        total, L = terms.sum(axis=0), self.L[owners]
        value = np.log(total) - t / L - self.log_price[owners]
        slope = 2 * (terms * residuals).sum(axis=0) / total - 1 - 1 / L
        return value, slope


def interior_minima(
    total_price: PerProblem, L: PerProblem, spectra: SpectrumTable
) -> tuple[Owners, Points]:
    """Return every local minimum with u > 0: the problem that it belongs to, and its u.

    Args:
        total_price: K a.
        L: The depths.
        spectra: One for each problem.
    """
    descent = _Descent(np.log(total_price), L, spectra)
    peaks, end = _peaks_and_end(descent)
    at_last_peak = descent.at(peaks.owners, peaks.high)[0]
    tails = _Brackets(peaks.owners, peaks.high, end).take(at_last_peak > 0)
    spread = peaks.high > peaks.low
    found = [tails, *_isolated_zeros(descent, peaks.take(spread), at_last_peak[spread])]
    brackets = _Brackets(
        owners=np.concatenate([part.owners for part in found]),
        low=np.concatenate([part.low for part in found]),
        high=np.concatenate([part.high for part in found]),
    )
    return brackets.owners, np.exp(_falling_zeros(descent, brackets))


def _peaks_and_end(descent: _Descent) -> tuple[_Brackets, Points]:
    """The interval from the first peak to the last, and a point from which g is negative."""
    values = descent.spectra.nonzero_values
    owners = np.flatnonzero(values.any(axis=0))
    values, L = values[:, owners], descent.L[owners]
    divisors = np.where(values > 0, values, np.inf)

    peak = np.log(np.maximum(L - 1, _SHALLOW_PEAK) / (L + 1))  # of a term with s = 1
    first = peak - np.log(values.max(axis=0))
    last = np.where(L == 1, first, peak - np.log(divisors.min(axis=0)))
    # q (1 - q) < 1/(u s²), which bounds g by a falling line.
    trace = (descent.spectra.counts[:, owners] / divisors).sum(axis=0)
    end = (np.log(trace) - descent.log_price[owners]) / (1 + 1 / L) + _END_MARGIN
    return _Brackets(owners, first, np.minimum(last, np.maximum(end, first))), end


def _isolated_zeros(descent: _Descent, open_ones: _Brackets, at_high: Points) -> list[_Brackets]:
    """Halve the intervals until each is settled, and return those with a downward zero."""
    found = []
    at_low = descent.at(open_ones.owners, open_ones.low)[0]
    while open_ones.owners.size:
        length = open_ones.high - open_ones.low
        # As |g''| <= 1, g is within length²/8 of its chord, and its slope within length/2.
        nearest = np.minimum(np.abs(at_low), np.abs(at_high))
        has_no_zero = (at_low * at_high > 0) & (nearest > length * length / 8)
        is_monotone = np.abs(at_high - at_low) > length * length / 2
        settled = has_no_zero | is_monotone | (length < _NARROWEST)
        found.append(open_ones.take(settled & (at_low > 0) & (at_high <= 0)))

        owners, low, high = open_ones.take(~settled)
        middle = (low + high) / 2
        at_middle = descent.at(owners, middle)[0]
        open_ones = _Brackets(
            owners=np.concatenate([owners, owners]),
            low=np.concatenate([low, middle]),
            high=np.concatenate([middle, high]),
        )
        at_low = np.concatenate([at_low[~settled], at_middle])
        at_high = np.concatenate([at_middle, at_high[~settled]])
    return found


def _falling_zeros(descent: _Descent, brackets: _Brackets) -> Points:
    """Find the zero in each bracket by Newton's method. A step that leaves it is a bisection."""
    owners, low, high = brackets
    t = high
    for _ in range(_MOST_NEWTON_STEPS):
        value, slope = descent.at(owners, t)
        low = np.where(value > 0, t, low)
        high = np.where(value > 0, high, t)
        newton = t - value / np.minimum(slope, -_LEAST_SLOPE)
        noise = _ROOT_TOLERANCE * (1 + np.abs(t))
        done = (np.abs(value) <= noise) | (np.abs(newton - t) <= noise) | (high - low <= noise)
        if done.all():
            return t
        inside = (low < newton) & (newton < high)
        t = np.where(done, t, np.where(inside, newton, (low + high) / 2))
    raise ArithmeticError("the search for a scale did not converge")
