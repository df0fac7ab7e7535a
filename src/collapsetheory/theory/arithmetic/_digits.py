"""Arithmetic to any number of digits, which leaves mpmath's global precision alone."""

from collections.abc import Callable, Iterable
from numbers import Rational
from typing import TYPE_CHECKING

from collapsetheory._core.checks import whole
from collapsetheory.theory.arithmetic._number import Arithmetic, Number

if TYPE_CHECKING:
    from mpmath import mpf

MAX_DIGITS = 100_000
_GUARD_DIGITS = 30  # computed beyond those asked for, to absorb cancellation
_SECANT_STEP = 1e-9  # between the two points that start the search for a zero


class Digits(Arithmetic):
    """mpmath numbers of a context of their own.

    mpmath changes a context's precision while it works, so threads must not share an instance.
    """

    def __init__(self, digits: int) -> None:
        import mpmath

        self.context = mpmath.mp.clone()
        self.context.dps = digits
        self.bits = self.context.prec
        # Each context makes a class of numbers, which pickle cannot find by its name.
        self.context.mpf.__reduce__ = lambda value: (_restored, (digits, value._mpf_))

    def number(self, value: Number) -> "mpf":
        if isinstance(value, Rational):
            return self.context.mpf(int(value.numerator)) / int(value.denominator)
        return self.context.mpf(value)

    def sqrt(self, value: Number) -> "mpf":
        return self.context.sqrt(value)

    def log(self, value: Number) -> "mpf":
        return self.context.log(value)

    def log1p(self, value: Number) -> "mpf":
        return self.context.log1p(value)

    def exp(self, value: Number) -> "mpf":
        return self.context.exp(value)

    def cos(self, value: Number) -> "mpf":
        return self.context.cos(value)

    def acos(self, value: Number) -> "mpf":
        return self.context.acos(value)

    def least(self, values: Iterable["mpf"]) -> Number:
        """Return the least of some numbers of this arithmetic."""
        least: Number = min(values)
        return least

    def zero_near(self, function: Callable[[Number], Number], start: float) -> Number:
        """Polish a zero that floats have located. `start` should be of order 1."""
        zero: Number = self.context.findroot(function, (start, start + _SECANT_STEP))
        return zero


def to_digits(digits: int, evaluate: Callable[[Digits], Number]) -> "mpf":
    """Evaluate a formula with digits to spare, and round its answer to `digits`.

    Examples:
        >>> print(to_digits(25, lambda arithmetic: arithmetic.sqrt(2)))
        1.414213562373095048801689
    """
    digits = whole("digits", digits, most=MAX_DIGITS)
    return Digits(digits).number(evaluate(Digits(digits + _GUARD_DIGITS)))


def _restored(digits: int, parts: tuple[int, int, int, int]) -> "mpf":
    """Undo the pickling of a number, with the precision at which it prints and computes."""
    return Digits(digits).context.make_mpf(parts)
