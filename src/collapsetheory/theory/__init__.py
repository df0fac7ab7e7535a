"""Problems, closed forms, bounds and proofs. Nothing here needs torch."""

from collapsetheory.theory._bounds import (
    SchattenBound,
    deep_factorisation,
    lower_bound,
    schatten_bound,
    schatten_norm,
)
from collapsetheory.theory._construction import Construction, direct_sum
from collapsetheory.theory._dnc_srg import dnc, srg
from collapsetheory.theory._losses import dnc_loss, srg_loss
from collapsetheory.theory._problem import DUFM
from collapsetheory.theory._solution import Solution, Spectrum

__all__ = [
    "DUFM",
    "Construction",
    "SchattenBound",
    "Solution",
    "Spectrum",
    "deep_factorisation",
    "direct_sum",
    "dnc",
    "dnc_loss",
    "lower_bound",
    "schatten_bound",
    "schatten_norm",
    "srg",
    "srg_loss",
]
