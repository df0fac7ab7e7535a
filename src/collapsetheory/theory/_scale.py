r"""The one scale reduction.

Ridge regression gives a construction's classifier and AM-GM balances its other factors. What is
left is a function of one scale u >= 0,

    f(u) = 1/(2K) sum_i 1/(1 + u s_i^2) + (L/2) a u^(1/L),      a = (K Lambda C)^(1/L).

A spectrum is a sequence of pairs (s^2, multiplicity). The float routines take many at once, as two
arrays with one row a pair and one column a problem.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from collapsetheory.theory._arithmetic import Arithmetic, Number

Pairs = Iterable[tuple[Number, Number]]
_NARROWEST = 1e-5  # in log u; a dip that fits in this width is under 1e-15 of the loss


class Reduced(NamedTuple):
    """The global minimum of f."""

    scale: Number
    fit: Number
    penalty: Number

    @property
    def loss(self) -> Number:
        return self.fit + self.penalty


def price(m: Arithmetic, L: Number, K: Number, log_decays: Number, log_cost: Number) -> Number:
    """Return a, from log Lambda and log C."""
    return m.exp((m.log(K) + log_decays + log_cost) / L)


def at_scale(u: Number, a: Number, L: Number, K: Number, spectrum: Pairs) -> Reduced:
    """Return f(u), with the classifier's decay moved from the ridge term to the penalty."""
    residuals = [(1 / (1 + u * s), count) for s, count in spectrum]
    fit = sum(count * q * q for q, count in residuals) / (2 * K)
    # At a stationary point each of the L + 1 factors pays the same.
    return Reduced(u, fit, (L + 1) * a * u ** (1 / L) / 2)


def objective(u: Number, a: Number, L: Number, K: Number, spectrum: Pairs) -> Number:
    """Return f(u)."""
    return sum(count / (1 + u * s) for s, count in spectrum) / (2 * K) + L * a * u ** (1 / L) / 2


def reduce(a: Number, L: Number, K: Number, values: np.ndarray, counts: np.ndarray) -> Reduced:
    """Minimise f over u >= 0, for every column."""
    a, L, K = (np.broadcast_to(np.asarray(x, dtype=float), values.shape[1]) for x in (a, L, K))
    i, u = _interior_minima(a, L, K, values, counts)
    found = at_scale(u, a[i], L[i], K[i], zip(values[:, i], counts[:, i], strict=True))
    best = Reduced(np.zeros_like(a), counts.sum(0) / (2 * K), np.zeros_like(a))
    lowest = best.loss
    np.minimum.at(lowest, i, found.loss)
    wins = (found.loss == lowest[i]) & (found.loss < best.fit[i])
    for target, source in zip(best, found, strict=True):
        target[i[wins]] = source[wins]
    return best


def reduce_precisely(mp: Any, a: Number, L: int, K: int, spectrum: Pairs) -> Number:
    """Return the least value of f in an mpmath context, by polishing each float minimum."""
    spectrum, depth = list(spectrum), mp.mpf(L)
    scales = [mp.zero]
    if not any(s for s, _ in spectrum):
        return objective(mp.zero, a, depth, K, spectrum)
    starts = _interior_minima(*_one_column(a, L, K, spectrum))[1].tolist()

    def excess(u: Number) -> Number:
        pull = sum(count * s / (1 + u * s) ** 2 for s, count in spectrum)
        return mp.log(pull * u ** (1 - 1 / depth) / (K * a))

    if L == 1:  # the minimum leaves zero continuously, so floats cannot tell if it exists
        starts = (starts or [1e-20]) if excess(mp.zero) > 0 else []
    for start in starts:
        scales.append(start * mp.findroot(lambda x, u=start: excess(u * x), (1, 1 + 1e-9)))
    return min(objective(u, a, depth, K, spectrum) for u in scales)


def break_even(u: Number, L: Number, spectrum: Pairs) -> Number:
    """Return the K a at which f(u) equals f(0)."""
    return sum(count * u * s / (1 + u * s) for s, count in spectrum) / (L * u ** (1 / L))


def critical_price(L: Number, values: np.ndarray, counts: np.ndarray) -> tuple[Number, Number]:
    """Return the K a from which zero is the minimum, and the scale that ties with zero there.

    This is the maximum of `break_even`.
    """
    L = np.broadcast_to(np.asarray(L, dtype=float), values.shape[1])
    spectrum = list(zip(values, counts, strict=True))
    u = dinkelbach(
        lambda u: reduce(break_even(u, L, spectrum), L, 1, values, counts).scale,
        np.where(L == 1, 1e-30, 1) / values.max(0),  # at L = 1 the maximum is at u = 0
        L > 1,
    )
    return break_even(u, L, spectrum), u


def dinkelbach(improve: Callable, scale: np.ndarray, active: np.ndarray) -> np.ndarray:
    """Return the scale that ties with zero at the highest price.

    `improve` gives the best scale at the price at which its argument ties with zero.
    """
    for _ in range(100):
        better = improve(scale)
        moving = active & (better > 0) & (np.abs(better - scale) > 1e-9 * scale)
        if not moving.any():
            return scale
        scale = np.where(moving, better, scale)
    raise ArithmeticError("the search for a threshold did not converge")


def critical_price_precisely(mp: Any, L: int, spectrum: Pairs) -> Number:
    """Return `critical_price` in an mpmath context."""
    spectrum, depth = list(spectrum), mp.mpf(L)
    if L == 1:
        return sum(count * s for s, count in spectrum)
    start = critical_price(L, *_one_column(1, L, 1, spectrum)[3:])[1].item()

    def slope(x: Number) -> Number:
        shares = [(start * x * s / (1 + start * x * s), count) for s, count in spectrum]
        return sum(count * z * (1 - z - 1 / depth) for z, count in shares)

    return break_even(start * mp.findroot(slope, (1, 1 + 1e-9)), depth, spectrum)


def _one_column(a: Number, L: int, K: int, spectrum: Pairs) -> list[np.ndarray]:
    columns = np.array([[float(s), float(count)] for s, count in spectrum]).T[..., None]
    return [*np.array([[float(a)], [L], [K]]), *columns]


def _interior_minima(
    a: np.ndarray, L: np.ndarray, K: np.ndarray, values: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return every local minimum with u > 0: the column it belongs to, and u.

    With t = log u and q_i = 1/(1 + u s_i^2), f falls exactly where

        g(t) = log sum_i q_i (1 - q_i) - t/L - log(K a)

    is positive, so minima are downward zeros of g. Each term of the sum, over u^(1/L), has one
    peak: g rises before the first peak and falls after the last. In between |g''| <= 1, so the two
    ends of a short enough interval show that it holds no zero, or exactly one.
    """
    live = (values > 0) & (counts > 0)
    level = np.log(K * a)

    def g(i: np.ndarray, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x = np.exp(t) * values[:, i]
        q = 1 / (1 + x)
        terms = counts[:, i] * (x * q) * q
        total = terms.sum(0)
        return np.log(total) - t / L[i] - level[i], 2 * (terms * q).sum(0) / total - 1 - 1 / L[i]

    i = np.flatnonzero(live.any(0))
    safe = np.where(live, values, np.inf)[:, i]
    peak = np.log(np.maximum(L[i] - 1, 1e-18) / (L[i] + 1))
    first = peak - np.log((values * live)[:, i].max(0))
    last = np.where(L[i] == 1, first, peak - np.log(safe.min(0)))
    end = (np.log((counts[:, i] / safe).sum(0)) - level[i]) / (1 + 1 / L[i]) + 1e-6  # g < 0 after
    last = np.minimum(last, np.maximum(end, first))
    g_last = g(i, last)[0]
    brackets = [(i[g_last > 0], last[g_last > 0], end[g_last > 0])]

    wide = last > first
    i, lo, hi, g_hi = i[wide], first[wide], last[wide], g_last[wide]
    g_lo = g(i, lo)[0]
    while i.size:
        h = hi - lo
        clear = (g_lo * g_hi > 0) & (np.minimum(np.abs(g_lo), np.abs(g_hi)) > h * h / 8)
        settled = clear | (np.abs(g_hi - g_lo) > h * h / 2) | (h < _NARROWEST)
        down = settled & (g_lo > 0) & (g_hi <= 0)
        brackets.append((i[down], lo[down], hi[down]))
        i, lo, hi, g_lo, g_hi = (x[~settled] for x in (i, lo, hi, g_lo, g_hi))
        mid = (lo + hi) / 2
        g_mid = g(i, mid)[0]
        halves = (i, i), (lo, mid), (mid, hi), (g_lo, g_mid), (g_mid, g_hi)
        i, lo, hi, g_lo, g_hi = map(np.concatenate, halves)

    i, lo, hi = map(np.concatenate, zip(*brackets, strict=True))
    return i, np.exp(_falling_root(lambda t: g(i, t), lo, hi))


def _falling_root(function: Callable, lo: np.ndarray, hi: np.ndarray) -> np.ndarray:
    """Return the zero of a function that falls through zero between `lo` and `hi`.

    `function` returns values and slopes. Newton steps that leave the bracket become bisections.
    """
    t = hi
    for _ in range(200):
        value, slope = function(t)
        lo, hi = np.where(value > 0, t, lo), np.where(value > 0, hi, t)
        step = t - value / np.minimum(slope, -1e-200)
        noise = 2e-15 * (1 + np.abs(t))
        done = (np.abs(value) <= noise) | (np.abs(step - t) <= noise) | (hi - lo <= noise)
        if done.all():
            return t
        t = np.where(done, t, np.where((lo < step) & (step < hi), step, (lo + hi) / 2))
    raise ArithmeticError("the search for a scale did not converge")
