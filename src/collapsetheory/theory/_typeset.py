"""Rewriting sympy expressions into the form in which a person would write them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import sympy as sp
from sympy.core.parameters import distribute

from collapsetheory.theory import _scale
from collapsetheory.theory._arithmetic import Number, context, exact
from collapsetheory.theory._fits import Softmax

u, z = sp.symbols("u z", nonnegative=True)


def tidy(expression: Any) -> Any:
    """Return an equal expression with no stacked fractions and one root sign to a product."""
    with distribute(False):
        return sp.bottom_up(sp.bottom_up(sp.S(expression), _unstack), _join_roots)


def _unstack(x: sp.Expr) -> sp.Expr:
    if x.is_Add and x.is_polynomial() and not x.has(u, z) and x.as_content_primitive()[0] != 1:
        return sp.factor_terms(x)
    if x.is_Pow and x.exp == -1 and x.base.is_Add:
        return 1 / sp.together(x.base)
    return x


def _join_roots(x: sp.Expr) -> sp.Expr:
    if not x.is_Mul:
        return x
    plain, roots = [], defaultdict(list)
    for factor in x.args:
        if factor.is_Pow and not factor.exp.is_integer and not factor.base.has(Maximum):
            roots["numeric" if factor.exp.is_Rational else factor.exp].append(factor)
        else:
            plain.append(factor)
    if all(len(factors) == 1 for factors in roots.values()):
        return x
    for exponent, factors in roots.items():
        if exponent == "numeric":
            exponent = 1 / sp.lcm([factor.exp.q for factor in factors])
            if exponent < sp.Rational(1, 24):  # one root would hold enormous powers
                return x
        base = sp.Mul(*(factor.base ** (factor.exp / exponent) for factor in factors))
        plain.append(sp.Pow(base, exponent, evaluate=False))
    return sp.Mul(*plain, evaluate=False)


class Maximum(sp.Function):
    """A maximum over a scale that has no closed form. It prints as one, and `evalf` finds it."""

    is_positive = True

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        scale, expression = self.maximand()
        text = rf"\left[\max_{{{scale} > 0}} {printer._print(tidy(expression))}\right]"
        return text if exp is None else f"{text}^{{{exp}}}"

    def _sympystr(self, printer: Any) -> str:
        scale, expression = self.maximand()
        return f"max({printer._print(tidy(expression))}, {scale} > 0)"

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        if not all(argument.is_number for argument in self.args):
            return None
        mp = context(prec // 3 + 20)
        numbers = [mp.mpf(str(argument.evalf(mp.dps))) for argument in self.args[1:]]
        return sp.Float(str(self.maximum(mp, int(self.args[0]), numbers)), precision=prec)


class MaxOverU(Maximum):
    """Its arguments are L, then each squared singular value and its multiplicity."""

    def maximand(self) -> tuple[sp.Symbol, sp.Expr]:
        depth, *flat = self.args
        return u, _scale.break_even(u, depth, zip(flat[::2], flat[1::2], strict=True))

    def maximum(self, mp: Any, depth: int, flat: Sequence[Number]) -> Number:
        return _scale.critical_price_precisely(mp, depth, zip(flat[::2], flat[1::2], strict=True))


class MaxOverZ(Maximum):
    """Its arguments are L and those of `Softmax`."""

    def maximand(self) -> tuple[sp.Symbol, sp.Expr]:
        return z, Softmax(*self.args[1:]).break_even(exact(), z, self.args[0])

    def maximum(self, mp: Any, depth: int, flat: Sequence[Number]) -> Number:
        return Softmax(*map(int, flat)).critical_precisely(mp, depth)
