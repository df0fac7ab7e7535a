"""From a scheme to a block: its shape, its best threshold and its constant neuron."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from collapsetheory.theory._arithmetic import FLOAT, Arithmetic, Number, as_typed
from collapsetheory.theory._blocks import Pattern, Shape, product
from collapsetheory.theory._schemes import Algebra, Scheme
from collapsetheory.theory._shapes import srg_shape
from collapsetheory.theory.graphs import incidence

_MOST_INTERVALS, _REFINED = 48, 12
_GRID = np.linspace(0, 1, 9)


class Setting(NamedTuple):
    """Layer L is sign (G - threshold J). A constant neuron raises T'T on the constants."""

    threshold: Fraction
    sign: int
    constant: bool


def last_eigenvalues(x: Algebra, t: int, c: Number, sign: int) -> list[Number]:
    """The eigenvalues of ReLU(sign (G - cJ)), where t levels of G are above c."""
    sums, ones = x.truncated(t)
    values = list(sums - c * ones)
    if sign < 0:  # ReLU(-A) = ReLU(A) - A
        values[:2] = values[0] - x.gram[0] + c * x.K, values[1] - x.gram[1]
    return values


def best_lift(m: Arithmetic, x: Algebra, offset: Number) -> Number:
    """The eigenvalue of T'T on the constants that minimises the cost, given A's there."""
    ratio = offset**2 * m.sqrt(x.hidden[1]) ** 3 / x.gram[1] ** 2
    return ratio ** (m.number(2) / 3)


def scheme_shape(x: Algebra, offset: Number, lift: Number, values: list[Number]) -> Shape:
    """The shape for A's and T'T's eigenvalues on the constants, and ReLU(A)'s eigenvalues."""
    one, many = x.multiplicities[:2]
    after = [(value * value, count) for value, count in zip(values, x.multiplicities, strict=True)]
    return Shape(
        [(lift, one), (x.hidden[1], many)],
        [(offset**2, one), (x.gram[1] ** 2, many)],
        after,
        offset**2 / lift + many * x.gram[1] ** 2 / x.hidden[1],
        x.K / after[0][0],
    )


def scheme_block(L: int, scheme: Scheme, setting: Setting) -> Pattern:
    c, sign, constant = setting
    t = sum(level > float(c) for level in scheme.levels)

    def vanishing() -> list[bool]:
        """Which eigenvalues are zero but for the rounding of the threshold or of cosines."""
        x, eps = scheme.algebra(FLOAT), np.finfo(float).eps
        level = c if isinstance(x.gram[1], int) else float(c)
        found, at_zero = (
            np.array([x.gram[0] - y * x.K, *last_eigenvalues(x, t, y, sign)], dtype=float)
            for y in (level, 0)
        )
        noise = 0 if isinstance(x.gram[1], int) else eps * scheme.K * np.abs(found).max()
        return list(np.abs(found) <= 4 * eps * np.abs(found - at_zero) + noise)

    def shape(m: Arithmetic) -> Shape:
        def number(value: Number) -> Number:
            return m.number(value) if isinstance(value, int | Fraction) else value

        x = scheme.algebra(m)
        # Integer schemes stay in rationals until here, so nothing is lost by cancellation.
        level = c if isinstance(x.gram[1], int) else m.number(c)
        values = list(map(number, last_eigenvalues(x, t, level, sign)))
        offset = number(x.gram[0] - level * x.K)
        offset, *values = (
            0 * one if zero else one
            for one, zero in zip([offset, *values], vanishing(), strict=True)
        )
        x = x._replace(gram=tuple(map(number, x.gram)), hidden=tuple(map(number, x.hidden)))
        return scheme_shape(x, offset, best_lift(m, x, offset) if constant else x.hidden[0], values)

    def matrices() -> tuple[np.ndarray, np.ndarray]:
        T, G = scheme.matrices()
        if constant:
            extra = (block.floats.hidden[0][0] - scheme.algebra(FLOAT).hidden[0]) / scheme.K
            T = np.vstack([T, np.full(scheme.K, math.sqrt(max(extra, 0)))])
        return T, sign * (G - float(c))

    layer = f"G - {float(c):.6g}J" if sign > 0 else f"{float(c):.6g}J - G"
    name = f"{scheme.name} [{layer.replace('- -', '+ ')}{', constant' * constant}]"
    block = Pattern(L, scheme.K, name, (scheme.rows + constant, scheme.K), shape, matrices)
    return block


def subsets_block(L: int, r: int, size: int) -> Pattern:
    """SRG's hidden layers, and then one neuron for each subset of `size` points.

    A neuron counts the ends of an edge that lie in its subset, less 1. After the ReLU that is the
    inclusion matrix of pairs in subsets, whose singular values are products of binomials.
    """
    K, neurons = math.comb(r, 2), math.comb(r, size)

    def shape(m: Arithmetic) -> Shape:
        (top, one), (second, many) = hidden = srg_shape(m.number(r)).hidden
        offset = m.number(Fraction(2 * size - r, r) ** 2 * neurons * K)
        cuts = math.comb(r - 2, size - 1)
        values = [math.comb(size - j, 2 - j) * math.comb(r - 2 - j, size - 2) for j in range(3)]
        after = list(zip(map(m.number, values), (1, r - 1, K - r), strict=True))
        before = [(offset, one), (cuts * second, many)]
        return Shape(hidden, before, after, offset / top + many * cuts, K / after[0][0])

    def matrices() -> tuple[np.ndarray, np.ndarray]:
        return incidence(r), incidence(r, size).T @ incidence(r) - 1

    return Pattern(L, K, f"subsets({r},{size})", (r, neurons), shape, matrices)


def best_setting(
    scheme: Scheme,
    shallow: bool,
    threshold: float | None = None,
    signs: tuple[int, ...] = (1, -1),
    constant: bool = True,
) -> Setting:
    """Return the setting of least cost index. It is the same at every L >= 3.

    The index is smooth between two levels of G, so each interval gets a grid that is refined
    around its best point.
    """
    x, levels = scheme.algebra(FLOAT), np.array(scheme.levels, dtype=float)
    x = x._replace(gram=tuple(map(float, x.gram)), hidden=tuple(map(float, x.hidden)))  # type: ignore[arg-type]
    counts = np.array(x.multiplicities, dtype=float)
    if threshold is not None:
        intervals = np.array([(levels > threshold).sum()])
        lo = hi = np.array([threshold])
    else:
        intervals = np.arange(1, len(levels))
        if len(intervals) > _MOST_INTERVALS:  # large polygons do best near a third of a turn
            near = np.argsort(np.abs(intervals - scheme.K / 3), kind="stable")[
                : _MOST_INTERVALS - 1
            ]
            intervals = np.append(1, intervals[near])
        lo, hi = levels[intervals], levels[intervals - 1]
    sums, ones = np.array([x.truncated(int(t)) for t in intervals], dtype=float).transpose(1, 2, 0)
    # One candidate for each interval and sign. Only the most promising are refined.
    flips, at = np.repeat(np.array(signs) < 0, len(lo)), np.tile(np.arange(len(lo)), len(signs))
    lo, hi = lo[at], hi[at]
    for depth in range(9):
        c = lo[:, None] + (hi - lo)[:, None] * _GRID
        offset, values = x.gram[0] - c * x.K, sums[:, at, None] - c * ones[:, at, None]
        values[0] -= flips[:, None] * offset
        values[1] -= flips[:, None] * x.gram[1]
        lift = np.maximum(x.hidden[0], constant * best_lift(FLOAT, x, offset))
        trace = np.tensordot(counts, 1 / (values * values + 1e-60), 1)
        first = x._replace(multiplicities=x.multiplicities[:2])
        shape = scheme_shape(first, offset, lift, list(np.maximum(np.abs(values[:2]), 1e-30)))
        cost = product(shape.cost_factors(FLOAT, 3, shallow)) * trace
        kept = cost.min(1).argsort(kind="stable")[: _REFINED if depth else None]
        best, reach = c[kept, cost[kept].argmin(1)], (hi - lo)[kept] / (len(_GRID) - 1)
        lo, hi = np.maximum(lo[kept], best - reach), np.minimum(hi[kept], best + reach)
        flips, at = flips[kept], at[kept]
    found = float(best[0])
    found = found if threshold is not None or found in levels else float(f"{found:.6g}")
    found = found if abs(found) > np.finfo(float).eps else 0.0  # the cosine of a right angle
    lifted = constant and not shallow and best_lift(FLOAT, x, x.gram[0] - found * x.K) > x.hidden[0]
    return Setting(as_typed(found), -1 if flips[0] else 1, bool(lifted))
