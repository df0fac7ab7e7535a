"""Thresholds without a closed form, as sympy functions that print and evaluate as a maximum."""

from collections.abc import Sequence

import sympy as sp
from sympy.printing.printer import Printer

from collapsetheory.theory.arithmetic import Digits, Number
from collapsetheory.theory.formulas._symbols import EXACT, u, z
from collapsetheory.theory.formulas._typeset import Opaque, tidy
from collapsetheory.theory.reduction import Pairs, SoftmaxFit, ridge

_BITS_PER_DIGIT = 3  # rounded down, which errs towards more digits
_GUARD_DIGITS = 20


class Maximum(sp.Function, Opaque):  # type: ignore[misc]  # sympy has no types
    """The highest price at which some scale ties with zero. Its first argument is L."""

    is_positive = True

    def maximand(self) -> tuple[sp.Symbol, sp.Expr]:
        """Return the scale, and the price at which that scale ties with zero."""
        raise NotImplementedError

    def maximum(self, digits: Digits, L: int, parameters: Sequence[Number]) -> Number:
        """Compute the maximum, given the values of the arguments after L."""
        raise NotImplementedError

    def _latex(self, printer: Printer, exp: str | None = None) -> str:
        scale, price = self.maximand()
        text = rf"\left[\max_{{{scale} > 0}} {printer._print(tidy(price))}\right]"
        return text if exp is None else f"{text}^{{{exp}}}"

    def _sympystr(self, printer: Printer) -> str:
        scale, price = self.maximand()
        return f"max({printer._print(tidy(price))}, {scale} > 0)"

    def _eval_evalf(self, bits: int) -> sp.Expr | None:
        if not all(argument.is_number for argument in self.args):
            return None
        decimals = bits // _BITS_PER_DIGIT + _GUARD_DIGITS
        digits = Digits(decimals)
        depth, *others = self.args
        parameters = [digits.context.mpf(str(other.evalf(decimals))) for other in others]
        return sp.Float(str(self.maximum(digits, int(depth), parameters)), precision=bits)


class MaxOverU(Maximum):
    """For the ridge reduction. After L come each squared singular value and its multiplicity."""

    def maximand(self) -> tuple[sp.Symbol, sp.Expr]:
        depth, *parameters = self.args
        return u, ridge.break_even(u, depth, paired_up(parameters))

    def maximum(self, digits: Digits, L: int, parameters: Sequence[Number]) -> Number:
        return ridge.critical_price_precisely(digits, L, paired_up(parameters))


class MaxOverZ(Maximum):
    """For cross-entropy. After L come the two fields of a `SoftmaxFit`."""

    def maximand(self) -> tuple[sp.Symbol, sp.Expr]:
        depth, near, far = self.args
        return z, SoftmaxFit(near, far).break_even(EXACT, z, depth)

    def maximum(self, digits: Digits, L: int, parameters: Sequence[Number]) -> Number:
        near, far = (round(float(count)) for count in parameters)
        return SoftmaxFit(near, far).critical_price_precisely(digits, L)


def paired_up(parameters: Sequence[Number]) -> Pairs:
    """Return a function's flat arguments as values with their multiplicities."""
    return list(zip(parameters[::2], parameters[1::2], strict=True))
