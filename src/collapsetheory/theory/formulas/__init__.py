"""Building sympy formulas from blocks and forms. Importing this package loads sympy.

So the rest of the theory imports it only inside the functions that return formulas. Users reach it
through `symbolic`, and through a solution's `formulas`.
"""

from collapsetheory.theory.formulas._formulas import Formulas, better_of, by_cases
from collapsetheory.theory.formulas._rates import Correction, Rate, correction, rate, rate_of
from collapsetheory.theory.formulas._ridge import under_ridge
from collapsetheory.theory.formulas._separable import of_separable
from collapsetheory.theory.formulas._shortcuts import under_shortcuts
from collapsetheory.theory.formulas._subjects import General, Series
from collapsetheory.theory.formulas._summand import Summand, tidy_power
from collapsetheory.theory.formulas._symbols import (
    EXACT,
    K,
    L,
    decay_product,
    lambda_H,
    lambda_W,
    n,
    r,
    u,
    w,
    z,
)

__all__ = [
    "EXACT",
    "Correction",
    "Formulas",
    "General",
    "K",
    "L",
    "Rate",
    "Series",
    "Summand",
    "better_of",
    "by_cases",
    "correction",
    "decay_product",
    "lambda_H",
    "lambda_W",
    "n",
    "of_separable",
    "r",
    "rate",
    "rate_of",
    "tidy_power",
    "u",
    "under_ridge",
    "under_shortcuts",
    "w",
    "z",
]
