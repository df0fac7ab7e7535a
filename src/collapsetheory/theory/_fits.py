"""One-variable problems  min over z >= 0 of  fit(z) + (L+1)/2 x z^(2/(L+1)).

z is the size of the outputs, and x is a cost index times the mean decay. Every solution whose
outputs have a fixed direction comes down to these.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from collapsetheory.theory import _scale
from collapsetheory.theory._arithmetic import FLOAT, Arithmetic, Number, precise
from collapsetheory.theory._scale import Reduced


def decay_term(z: Number, L: Number, x: Number) -> Number:
    return (L + 1) * x * z ** (2 / (L + 1)) / 2


class Squared:
    """fit(z) = (1 - z)^2 / 2. This is DNC's scale reduction, with z = u/(1 + u)."""

    def fit(self, m: Arithmetic, z: Number) -> Number:
        return (1 - z) ** 2 / 2

    def minimise(self, L: Number, x: np.ndarray) -> Reduced:
        one = np.ones((1, x.size))
        u, fit, penalty = _scale.reduce(x ** (1 + 1 / L), L, 1, one, one)
        return Reduced(u / (1 + u), fit, penalty)

    def minimise_precisely(self, mp: Any, L: int, x: Number) -> Number:
        return _scale.reduce_precisely(mp, x ** (1 + mp.one / L), L, 1, [(1, 1)])

    def shallow_minimum(self, m: Arithmetic, x: Number) -> Number:
        """The least value at L = 1, for x < 1."""
        return x - x * x / 2

    def critical(self, L: Number) -> Number:
        """The x from which zero is the minimum."""
        return (L - 1) ** ((L - 1) / (L + 1)) / L ** (2 * L / (L + 1))


@dataclass(frozen=True)
class Softmax:
    """fit(z) = log(1 + near e^-z + far e^-2z): `near` classes trail by z, and `far` by 2z."""

    near: Number
    far: Number = 0

    def _tail(self, m: Arithmetic, z: Number, moment: int) -> Number:
        return self.near * m.exp(-z) + 2**moment * self.far * m.exp(-2 * z)

    def fit(self, m: Arithmetic, z: Number) -> Number:
        return m.log1p(self._tail(m, z, 0))

    def pull(self, m: Arithmetic, z: Number) -> Number:
        """Minus the slope of the fit."""
        return self._tail(m, z, 1) / (1 + self._tail(m, z, 0))

    def _excess(self, m: Arithmetic, z: Number, L: Number, x: Number) -> Number:
        """Positive where the objective falls. It is concave in z."""
        return m.log(self.pull(m, z) / x) + (L - 1) / (L + 1) * m.log(z)

    def _interior(self, L: Number, x: np.ndarray) -> np.ndarray:
        """The larger zero of `_excess`, or NaN. From the right, Newton cannot overshoot it."""
        z = np.log(2 * (self.near + 2) / np.minimum(x, 1)) + 10
        for _ in range(200):
            bend = self._tail(FLOAT, z, 2) / self._tail(FLOAT, z, 1)
            slope = self.pull(FLOAT, z) - bend + (L - 1) / (L + 1) / z
            step = self._excess(FLOAT, z, L, x) / np.where(slope < 0, slope, np.nan)
            moving = ~(step <= 1e-15 * z) & ~np.isnan(z)
            if not moving.any():
                return z
            z = np.where(moving, np.where(step < z, z - step, np.nan), z)
        raise ArithmeticError("the search for a scale did not converge")

    def minimise(self, L: Number, x: np.ndarray) -> Reduced:
        z = self._interior(L, x)
        z = np.where(self.fit(FLOAT, z) + decay_term(z, L, x) < self.fit(FLOAT, 0), z, 0)
        return Reduced(z, self.fit(FLOAT, z), decay_term(z, L, x))

    def minimise_precisely(self, mp: Any, L: int, x: Number) -> Number:
        m, depth = precise(mp), mp.mpf(L)
        start, scales = self._interior(L, np.array([float(x)])).item(), [mp.zero]
        if L == 1 and self.pull(m, 0) > x:
            start = np.nan_to_num(start)
            scales.append(mp.findroot(lambda z: mp.log(self.pull(m, z) / x), start))
        elif L > 1 and start > 0:
            scales.append(
                mp.findroot(lambda z: self._excess(m, z, depth, x), (start, start + 1e-9))
            )
        return min(self.fit(m, z) + decay_term(z, depth, x) for z in scales)

    def shallow_minimum(self, m: Arithmetic, x: Number) -> Number:
        """The least value at L = 1 and `far` = 0, below the critical x."""
        return x * m.log(self.near * (1 - x) / x) - m.log(1 - x)

    def break_even(self, m: Arithmetic, z: Number, L: Number) -> Number:
        """The x at which z ties with zero."""
        return (self.fit(m, 0) - self.fit(m, z)) / decay_term(z, L, 1)

    def _tie(self, L: np.ndarray) -> np.ndarray:
        return _scale.dinkelbach(
            lambda z: self.minimise(L, self.break_even(FLOAT, z, L)).scale,
            np.ones(np.broadcast(L, self.near).shape),
            L > 1,
        )

    def critical(self, L: Number) -> Number:
        """The x from which zero is the minimum."""
        L = np.atleast_1d(L)
        return np.where(L == 1, self.pull(FLOAT, 0), self.break_even(FLOAT, self._tie(L), L))

    def critical_precisely(self, mp: Any, L: int) -> Number:
        m, depth = precise(mp), mp.mpf(L)
        if L == 1:
            return self.pull(m, 0)
        start = self._tie(np.array([L])).item()
        z = mp.findroot(
            lambda z: self._excess(m, z, depth, self.break_even(m, z, depth)), (start, start + 1e-9)
        )
        return self.break_even(m, z, depth)


Fit = Squared | Softmax
