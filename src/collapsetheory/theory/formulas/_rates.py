"""How a family's cost index grows with the number of classes."""

from typing import NamedTuple

import sympy as sp

from collapsetheory.theory.blocks import Shape
from collapsetheory.theory.formulas._symbols import EXACT, K, L, r
from collapsetheory.theory.reduction import inverse_trace


class Rate(NamedTuple):
    """At L >= 3 the cost index over K is asymptotic to `ratio`, a constant times K^`exponent`.

    Attributes:
        ratio: An expression in K and L, which is NaN at L <= 2.
        exponent: An expression in L, which says nothing of L <= 2.
    """

    ratio: sp.Expr
    exponent: sp.Expr


def rate(shape: Shape, classes: sp.Expr) -> Rate:
    """Derive the large-K rate of a family, from the leading order in r of each factor of κ^(L+1).

    Args:
        shape: The family's spectra, in the symbol r.
        classes: Its number of classes, in r.

    Examples:
        >>> from collapsetheory.theory.families import SRG
        >>> rate(SRG.general_shape(r), classes=r * (r - 1) / 2).exponent
        (3 - L)/(2*(L + 1))
    """
    class_coefficient, class_degree = _leading_term(classes)
    constant = sp.S.One
    growth = -(L + 1)  # of (κ/K)^(L+1), as a power of K
    for base, exponent in [*shape.deep_cost(EXACT, L), (inverse_trace(shape.after), 1)]:
        coefficient, degree = _leading_term(sp.S(base))
        power_of_classes = degree / class_degree
        constant *= (coefficient / class_coefficient**power_of_classes) ** exponent
        growth += exponent * power_of_classes

    exponent = _one_fraction(growth / (L + 1))
    base, power = sp.powsimp(sp.expand_power_base(constant)).as_base_exp()
    ratio = base ** _one_fraction(power / (L + 1)) * K**exponent
    return Rate(sp.Piecewise((ratio, L >= 3)), exponent)


def _leading_term(expression: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Return c and d such that the expression is asymptotic to c r^d."""
    reciprocal = sp.Dummy(positive=True)
    coefficient, order = sp.factor(expression.subs(r, 1 / reciprocal)).leadterm(reciprocal)
    return coefficient, -order


def _one_fraction(expression: sp.Expr) -> sp.Expr:
    """Write a rational function as a person would: (3 - L)/(2 (L + 1))."""
    numerator, denominator = sp.fraction(sp.cancel(expression))
    content, denominator = denominator.as_content_primitive()
    return sp.Mul(numerator, 1 / content, 1 / denominator)
