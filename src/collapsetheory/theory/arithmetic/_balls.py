"""Ball arithmetic, in which a comparison is true only if it is certain. Proofs rest on it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from numbers import Rational
from typing import TYPE_CHECKING

from collapsetheory.theory.arithmetic._number import Arithmetic, Number

if TYPE_CHECKING:
    from flint import arb

_PROOF_BITS = 256
_PRECISION_LOCK = threading.RLock()  # flint has one precision, for all threads


class Balls(Arithmetic):
    """flint's intervals, each a midpoint and a radius. `balls` gives one with its precision set."""

    def number(self, value: Number) -> "arb":
        from flint import arb

        if isinstance(value, arb):
            return value
        if isinstance(value, Rational):
            return arb(int(value.numerator)) / int(value.denominator)
        raise TypeError(f"a ball must come from an exact number, got {value!r}")

    def sqrt(self, value: Number) -> Number:
        return self.number(value).sqrt()

    def log(self, value: Number) -> Number:
        return self.number(value).log()

    def log1p(self, value: Number) -> Number:
        return self.number(value).log1p()

    def exp(self, value: Number) -> Number:
        return self.number(value).exp()

    def cos(self, value: Number) -> Number:
        return self.number(value).cos()

    def acos(self, value: Number) -> Number:
        return self.number(value).acos()

    def around(self, value: Fraction, error: Fraction) -> Number:
        from flint import arb

        from_minus_one_to_one = arb(0, 1)
        return self.number(value) + self.number(error) * from_minus_one_to_one


@contextmanager
def flint_precision(bits: int) -> Iterator[None]:
    """Set flint's global precision for a block, one thread at a time, and then restore it."""
    from flint import ctx

    with _PRECISION_LOCK:
        before = ctx.prec
        ctx.prec = bits
        try:
            yield
        finally:
            ctx.prec = before


@contextmanager
def balls() -> Iterator[Balls]:
    """Yield ball arithmetic, at a precision that decides all but exact ties.

    Examples:
        >>> with balls() as arithmetic:
        ...     two = arithmetic.sqrt(2) ** 2
        ...     two < 3, two < 2, two > 2
        (True, False, False)
    """
    with flint_precision(_PROOF_BITS):
        yield Balls()
