"""The proven global optima of the model's variants, and two results from the same papers."""

from collapsetheory.theory.optima._max_margin import MaxMargin, max_margin
from collapsetheory.theory.optima._optimum import UnknownOptimumError, optimum
from collapsetheory.theory.optima._orthogonal import Orthogonal, orthogonal_source
from collapsetheory.theory.optima._paired import paired
from collapsetheory.theory.optima._simplex import Simplex

__all__ = [
    "MaxMargin",
    "Orthogonal",
    "Simplex",
    "UnknownOptimumError",
    "max_margin",
    "optimum",
    "orthogonal_source",
    "paired",
]
