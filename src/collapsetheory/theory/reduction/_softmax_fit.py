"""The one-variable problem of cross-entropy."""

from dataclasses import dataclass

import numpy as np

from collapsetheory.theory.arithmetic import FLOAT, Arithmetic, Digits, Number, floats
from collapsetheory.theory.reduction._fit import (
    Minimum,
    PerProblem,
    ScaleFit,
    decay_term,
    last_scale_to_tie,
)

_MOST_NEWTON_STEPS = 200
_ROOT_TOLERANCE = 1e-15
_START_MARGIN = 10  # added to an estimate of the best z, so that Newton's method starts above it


@dataclass(frozen=True)
class SoftmaxFit(ScaleFit):
    """fit(z) = log(1 + near e^-z + far e^-2z).

    Attributes:
        near: The number of classes whose logit trails the right one by z.
        far: The number that trail it by 2z.

    Examples:
        >>> SoftmaxFit(near=1).minimise(1, np.array([0.25])).scale  # log(near (1 - x)/x)
        array([1.09861229])
    """

    near: Number
    far: Number = 0

    def value(self, arithmetic: Arithmetic, size: Number) -> Number:
        return arithmetic.log1p(self._tail(arithmetic, size, order=0))

    def pull(self, arithmetic: Arithmetic, size: Number) -> Number:
        return self._tail(arithmetic, size, order=1) / (1 + self._tail(arithmetic, size, order=0))

    def curvature(self, arithmetic: Arithmetic, size: Number) -> Number:
        total = 1 + self._tail(arithmetic, size, order=0)
        return self._tail(arithmetic, size, order=2) / total - self.pull(arithmetic, size) ** 2

    def break_even(self, arithmetic: Arithmetic, size: Number, L: Number) -> Number:
        """Return the price at which outputs of this size tie with zero."""
        gain = self.value(arithmetic, 0) - self.value(arithmetic, size)
        return gain / decay_term(size, L, 1)

    def minimise(self, L: Number, price: PerProblem) -> Minimum:
        interior = self._interior_minimum(L, price)
        loss = self.value(FLOAT, interior) + decay_term(interior, L, price)
        size = np.where(floats(loss) < floats(self.value(FLOAT, 0)), interior, 0)
        return Minimum(size, floats(self.value(FLOAT, size)), floats(decay_term(size, L, price)))

    def minimise_precisely(self, digits: Digits, L: int, price: Number) -> Number:
        depth = digits.number(L)
        in_floats = SoftmaxFit(float(self.near), float(self.far))
        start = in_floats._interior_minimum(L, np.array([float(price)])).item()
        sizes = [digits.number(0)]
        if L == 1 and self.pull(digits, 0) > price:  # floats miss a minimum just above 0
            start = np.nan_to_num(start)
            sizes.append(digits.zero_near(lambda z: self.pull(digits, z) / price - 1, start))
        elif L > 1 and start > 0:
            sizes.append(digits.zero_near(lambda z: self._excess(digits, z, depth, price), start))
        return digits.least(self.value(digits, z) + decay_term(z, depth, price) for z in sizes)

    def shallow_minimum(self, arithmetic: Arithmetic, price: Number) -> Number | None:
        if self.far != 0:
            return None
        size = arithmetic.log(self.near * (1 - price) / price)
        return price * size - arithmetic.log(1 - price)

    def critical_price(self, L: Number) -> PerProblem:
        depths = np.atleast_1d(floats(L))
        deep = self.break_even(FLOAT, self._tying_size(depths), depths)
        return np.where(depths == 1, floats(self.pull(FLOAT, 0)), floats(deep))

    def critical_price_precisely(self, digits: Digits, L: int) -> Number:
        """Return `critical_price` to many digits."""
        if L == 1:
            return self.pull(digits, 0)
        depth = digits.number(L)

        def excess_at_a_tie(size: Number) -> Number:
            return self._excess(digits, size, depth, self.break_even(digits, size, depth))

        start = self._tying_size(np.array([L], dtype=float)).item()
        return self.break_even(digits, digits.zero_near(excess_at_a_tie, start), depth)

    def _tail(self, arithmetic: Arithmetic, size: Number, order: int) -> Number:
        """The size of a derivative of near e^-z + far e^-2z."""
        far_weight: int = 2**order
        return self.near * arithmetic.exp(-size) + far_weight * self.far * arithmetic.exp(-2 * size)

    def _excess(self, arithmetic: Arithmetic, size: Number, L: Number, price: Number) -> Number:
        """The log of the fit's slope over the penalty's: positive where the objective falls."""
        log_pull = arithmetic.log(self.pull(arithmetic, size) / price)
        return log_pull + (L - 1) / (L + 1) * arithmetic.log(size)

    def _interior_minimum(self, L: Number, price: PerProblem) -> PerProblem:
        """The larger zero of `_excess`, or NaN if it has none.

        That function is concave, so Newton's method cannot overshoot the zero from above.
        """
        size = np.log(2 * (floats(self.near) + 2) / np.minimum(price, 1)) + _START_MARGIN
        for _ in range(_MOST_NEWTON_STEPS):
            bend = self._tail(FLOAT, size, order=2) / self._tail(FLOAT, size, order=1)
            slope = floats(self.pull(FLOAT, size) - bend + (L - 1) / (L + 1) / size)
            excess = floats(self._excess(FLOAT, size, L, price))
            step = excess / np.where(slope < 0, slope, np.nan)
            done = (step <= _ROOT_TOLERANCE * size) | np.isnan(size)
            if done.all():
                return floats(size)
            size = np.where(done, size, np.where(step < size, size - step, np.nan))
        raise ArithmeticError("the search for a scale did not converge")

    def _tying_size(self, L: PerProblem) -> PerProblem:
        """The size at which `break_even` is largest, for L >= 2."""

        def improve(size: PerProblem) -> PerProblem:
            return self.minimise(L, floats(self.break_even(FLOAT, size, L))).scale

        start = np.ones(np.broadcast(L, floats(self.near)).shape)
        return last_scale_to_tie(improve, start, active=L > 1)
