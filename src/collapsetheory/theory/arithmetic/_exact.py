"""Exact arithmetic on sympy expressions, which may hold symbols."""

from typing import TYPE_CHECKING

from collapsetheory.theory.arithmetic._number import Arithmetic, Number

if TYPE_CHECKING:
    from sympy import Expr


class Exact(Arithmetic):
    """sympy's arithmetic. Making an instance loads sympy."""

    def __init__(self) -> None:
        import sympy

        self._sympy = sympy

    def number(self, value: Number) -> "Expr":
        return self._sympy.S(value)

    def sqrt(self, value: Number) -> "Expr":
        return self._sympy.sqrt(value)

    def log(self, value: Number) -> "Expr":
        return self._sympy.log(value)

    def log1p(self, value: Number) -> "Expr":
        return self._sympy.log(1 + value)

    def exp(self, value: Number) -> "Expr":
        return self._sympy.exp(value)

    def cos(self, value: Number) -> "Expr":
        return self._sympy.cos(value)

    def acos(self, value: Number) -> "Expr":
        return self._sympy.acos(value)

    def cubic_roots(self, total: Number, pair_sum: Number, product: Number) -> list[Number]:
        """Return the roots as algebraic numbers, which print shorter than the cosines do."""
        cubic = self._sympy.Poly((1, -total, pair_sum, -product), self._sympy.Symbol("x"))
        return list(reversed(cubic.all_roots()))
