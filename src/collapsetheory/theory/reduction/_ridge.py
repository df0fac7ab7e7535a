"""The scale reduction of a construction under the squared loss.

Ridge regression gives the classifier, and by AM-GM the other factors all pay the same penalty. What
is left is a function of one scale u >= 0,

    f(u) = 1/(2K) Σ_i 1/(1 + u s_i²) + (L/2) a u^(1/L),        a = (K Λ C)^(1/L).

The s_i are the singular values of the last class means, C is the construction's cost and Λ the
product of the decays. a is called the price, since it is what the decays charge for a larger scale.
"""

import numpy as np

from collapsetheory.theory.arithmetic import FLOAT, Arithmetic, Digits, Number, floats
from collapsetheory.theory.reduction._fit import Minimum, PerProblem, last_scale_to_tie
from collapsetheory.theory.reduction._ridge_minima import interior_minima
from collapsetheory.theory.reduction._spectra import Pairs, SpectrumTable

# At L = 1 the best scale leaves 0 continuously. These stand for "just above 0".
_FAINT_START, _FAINT_TIE = 1e-20, 1e-30


def price_of(
    arithmetic: Arithmetic, L: Number, K: Number, log_decays: Number, log_cost: Number
) -> Number:
    """Return the price a. It takes log Λ and log C, which underflow and overflow at depth."""
    return arithmetic.exp((arithmetic.log(K) + log_decays + log_cost) / L)


def objective(scale: Number, price: Number, L: Number, K: Number, spectrum: Pairs) -> Number:
    """Return f(u)."""
    residual = sum(count / (1 + scale * square) for square, count in spectrum)
    return residual / (2 * K) + L * price * scale ** (1 / L) / 2


def minimise(price: Number, L: Number, K: Number, spectra: SpectrumTable) -> Minimum:
    """Return the global minimum of f for each spectrum. The other arguments broadcast to those."""
    prices, depths, classes = (_for_each(value, spectra) for value in (price, L, K))
    owners, scales = interior_minima(prices * classes, depths, spectra)
    local = _at_stationary_points(
        scales, prices[owners], depths[owners], classes[owners], spectra.take(owners)
    )
    best = Minimum(
        scale=np.zeros_like(prices),
        fit=spectra.counts.sum(axis=0) / (2 * classes),
        penalty=np.zeros_like(prices),
    )
    lowest = best.loss
    np.minimum.at(lowest, owners, local.loss)
    wins = (local.loss == lowest[owners]) & (local.loss < best.fit[owners])
    for field, local_field in zip(best, local, strict=True):
        field[owners[wins]] = local_field[wins]
    return best


def minimise_precisely(digits: Digits, price: Number, L: int, K: int, spectrum: Pairs) -> Number:
    """Return the least value of f to many digits, by polishing each minimum that floats find."""
    depth, zero = digits.number(L), digits.number(0)
    if not any(square for square, _ in spectrum):
        return objective(zero, price, depth, K, spectrum)

    def excess_pull(scale: Number) -> Number:
        """The log of the fit's slope over the penalty's, which is 0 at a stationary point."""
        pull = sum(count * square / (1 + scale * square) ** 2 for square, count in spectrum)
        excess: Number = digits.log(pull * scale ** (1 - 1 / depth) / (K * price))
        return excess

    def polished(start: Number) -> Number:
        return start * digits.zero_near(lambda ratio: excess_pull(ratio * start), 1)

    table = SpectrumTable.of([spectrum])
    _, found = interior_minima(_for_each(price, table) * K, _for_each(L, table), table)
    starts = found.tolist()
    if L == 1:  # floats cannot tell a minimum just above 0 from none, so the slope at 0 decides
        starts = (starts or [_FAINT_START]) if excess_pull(zero) > 0 else []
    scales = [zero, *map(polished, starts)]
    return digits.least(objective(scale, price, depth, K, spectrum) for scale in scales)


def break_even(scale: Number, L: Number, spectrum: Pairs) -> Number:
    """Return the value of K a at which f(u) equals f(0)."""
    gain = sum(count * scale * square / (1 + scale * square) for square, count in spectrum)
    return gain / (L * scale ** (1 / L))


def thresholds(L: Number, K: Number, log_cost: Number, spectra: SpectrumTable) -> PerProblem:
    """Return the mean decay from which each construction is zero. No spectrum may be all zeros."""
    depths = _for_each(L, spectra)
    critical = break_even(_tying_scales(depths, spectra), depths, spectra.pairs)
    return floats(FLOAT.exp((L * FLOAT.log(critical) - log_cost) / (L + 1)) / K)


def critical_price_precisely(digits: Digits, L: int, spectrum: Pairs) -> Number:
    """Return the maximum of `break_even` to many digits: the K a from which zero is the minimum."""
    if L == 1:
        return sum(count * square for square, count in spectrum)
    depth, table = digits.number(L), SpectrumTable.of([spectrum])
    start = _tying_scales(_for_each(L, table), table).item()

    def slope(ratio: Number) -> Number:
        total: Number = 0
        for square, count in spectrum:
            output = ratio * start * square / (1 + ratio * start * square)
            total += count * output * (1 - output - 1 / depth)
        return total

    return break_even(digits.zero_near(slope, 1) * start, depth, spectrum)


def _tying_scales(L: PerProblem, spectra: SpectrumTable) -> PerProblem:
    """The scale at which `break_even` is largest. At L = 1 that is its limit at 0."""

    def improve(scale: PerProblem) -> PerProblem:
        return minimise(break_even(scale, L, spectra.pairs), L, 1, spectra).scale

    start = np.where(L == 1, _FAINT_TIE, 1) / spectra.nonzero_values.max(axis=0)
    return last_scale_to_tie(improve, start, active=L > 1)


def _at_stationary_points(
    scale: PerProblem, price: PerProblem, L: PerProblem, K: PerProblem, spectra: SpectrumTable
) -> Minimum:
    """Split f into fit and penalty. Its first term holds the classifier's decay too.

    At a stationary point the classifier pays what each of the other L factors does.
    """
    residuals = 1 / (1 + scale * spectra.values)
    fit = (spectra.counts * residuals * residuals).sum(axis=0) / (2 * K)
    return Minimum(scale, fit, (L + 1) * price * scale ** (1 / L) / 2)


def _for_each(value: Number, spectra: SpectrumTable) -> PerProblem:
    return np.broadcast_to(floats(value), spectra.values.shape[1])
