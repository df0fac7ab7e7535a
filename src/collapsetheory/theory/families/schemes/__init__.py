"""What the families with a free threshold share.

Their classes are points with a Gram matrix G whose entries depend only on how two points are
related, and which has one eigenspace beside the constants. The hidden layers are a non-negative T
with G's row space, and layer L is ±(G - cJ). Its ReLU has the same eigenspaces as G, so all spectra
have closed forms. Such a set of points is an association scheme.
"""

from collapsetheory.theory.families.schemes._algebra import (
    Algebra,
    FirstTwo,
    NumberArray,
    TableAlgebra,
    Truncation,
)
from collapsetheory.theory.families.schemes._distance import MOST_DISTANCE, DistanceFamily
from collapsetheory.theory.families.schemes._points import SchemeMatrices
from collapsetheory.theory.families.schemes._rate import scheme_rate
from collapsetheory.theory.families.schemes._scheme import Scheme, best_of_schemes

__all__ = [
    "MOST_DISTANCE",
    "Algebra",
    "DistanceFamily",
    "FirstTwo",
    "NumberArray",
    "Scheme",
    "SchemeMatrices",
    "TableAlgebra",
    "Truncation",
    "best_of_schemes",
    "scheme_rate",
]
