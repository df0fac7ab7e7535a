"""The four kinds of number in which every closed form is evaluated.

A formula is written once, with operators and the few functions listed here. Its arguments decide
whether the answer is a numpy array, an mpmath number, a sympy expression or a rigorous interval.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from collapsetheory._core.checks import whole

Number = Any
MAX_DIGITS = 100_000
_FLINT_PRECISION = threading.RLock()  # flint has one precision for all threads


class Arithmetic(NamedTuple):
    number: Callable[[Any], Number]  # from an int or a Fraction
    sqrt: Callable[[Number], Number]
    log: Callable[[Number], Number]
    log1p: Callable[[Number], Number]
    exp: Callable[[Number], Number]
    cos: Callable[[Number], Number]
    acos: Callable[[Number], Number]
    bits: int = 128  # to which numbers without a closed form are computed
    rigorous: bool = False
    roots: Callable[..., list[Number]] | None = None  # of a polynomial, if they can stay exact

    def around(self, value: Fraction, error: Fraction) -> Number:
        """Return `value`. Ball arithmetic keeps the bound on its error."""
        centre = self.number(value)
        return centre + self.number(error) * type(centre)(0, 1) if self.rigorous else centre


FLOAT = Arithmetic(
    lambda x: np.asarray(x, dtype=float)[()],
    np.sqrt,
    np.log,
    np.log1p,
    np.exp,
    np.cos,
    lambda x: np.acos(np.clip(x, -1, 1)),
)


def as_typed(value: float) -> Fraction:
    """Return the decimal that a float prints as: 0.004 is 1/250."""
    return Fraction(repr(float(value)))


def context(digits: int) -> Any:
    """Return an mpmath context of its own, so that the global precision stays as it is."""
    import mpmath

    mp = mpmath.mp.clone()
    mp.dps = digits
    mp.mpf.__reduce__ = lambda x: (_restored, (digits, x._mpf_))  # each context has its own class
    return mp


def _restored(digits: int, parts: tuple[int, int, int, int]) -> Number:
    return context(digits).make_mpf(parts)


def precise(mp: Any) -> Arithmetic:
    """Return the arithmetic of an mpmath context."""
    return Arithmetic(
        lambda x: mp.mpf(x.numerator) / x.denominator,
        mp.sqrt,
        mp.log,
        mp.log1p,
        mp.exp,
        mp.cos,
        mp.acos,
        mp.prec,
    )


def to_digits(digits: int, evaluate: Callable[[Any], Number]) -> Number:
    """Call `evaluate` on a context with guard digits, and round its answer to `digits`."""
    digits = whole("digits", digits, most=MAX_DIGITS)
    return context(digits).mpf(evaluate(context(digits + 30)))


def exact() -> Arithmetic:
    """Return sympy's arithmetic."""
    import sympy as sp

    def roots(*coefficients: Number) -> list[Number]:
        return sp.Poly(coefficients, sp.Symbol("x")).all_roots()[::-1]

    return Arithmetic(
        sp.S, sp.sqrt, sp.log, lambda x: sp.log(1 + x), sp.exp, sp.cos, sp.acos, roots=roots
    )


@contextmanager
def intervals(bits: int = 256) -> Iterator[Arithmetic]:
    """Yield ball arithmetic, in which ``a < b`` is true only if it is certain."""
    from flint import arb, ctx

    _FLINT_PRECISION.acquire()
    before, ctx.prec = ctx.prec, bits
    try:
        names = ("sqrt", "log", "log1p", "exp", "cos", "acos")
        functions: dict[str, Any] = {f: lambda x, f=f: getattr(arb(x), f)() for f in names}
        yield Arithmetic(lambda x: arb(x.numerator) / x.denominator, rigorous=True, **functions)
    finally:
        ctx.prec = before
        _FLINT_PRECISION.release()
