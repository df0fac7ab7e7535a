"""The large-K rate of a series of schemes."""

from dataclasses import replace
from typing import TYPE_CHECKING

from collapsetheory.theory.families.schemes._algebra import Algebra, FirstTwo

if TYPE_CHECKING:
    from collapsetheory.theory.formulas import Rate


def scheme_rate(algebra: Algebra, t: int, constant: bool) -> "Rate":
    """Derive the rate of a series whose last layer is G - J.

    `families.rate` calls this for the series of Johnson and Hamming.

    Args:
        algebra: The series' eigenvalues, in the symbol r.
        t: How many of G's values are above 1.
        constant: Whether the hidden layers get a constant neuron of the best size.
    """
    from sympy import factor

    from collapsetheory.theory.formulas import EXACT, rate

    factored = replace(
        algebra,
        gram=FirstTwo(*map(factor, algebra.gram)),
        hidden=FirstTwo(*map(factor, algebra.hidden)),
    )
    offset = factor(-factored.offset(1))  # negated, so that it is positive for large r
    lift = factored.best_lift(EXACT, offset) if constant else factored.hidden.constant
    rectified = factored.rectified(t, threshold=1, sign=1)
    return rate(factored.shape(EXACT, offset, lift, rectified), factored.K)
