"""Problems, closed forms, bounds and proofs. Nothing here needs torch."""

from collapsetheory._core.ranks import schatten_norm
from collapsetheory.theory._bounds import (
    SchattenBound,
    deep_factorisation,
    lower_bound,
    schatten_bound,
)
from collapsetheory.theory._choice import direct_sum
from collapsetheory.theory._construction import Construction
from collapsetheory.theory._dnc_srg import dnc, srg
from collapsetheory.theory._losses import dnc_loss, srg_loss
from collapsetheory.theory._optima import (
    MaxMargin,
    UnknownOptimumError,
    max_margin,
    optimum,
    paired,
)
from collapsetheory.theory._phase_map import PhaseMap, phase_map
from collapsetheory.theory._problem import DUFM
from collapsetheory.theory._solution import Solution, Spectrum
from collapsetheory.theory._user import delete_classes, from_means, from_weights

__all__ = [
    "DUFM",
    "Construction",
    "MaxMargin",
    "PhaseMap",
    "SchattenBound",
    "Solution",
    "Spectrum",
    "UnknownOptimumError",
    "deep_factorisation",
    "delete_classes",
    "direct_sum",
    "dnc",
    "dnc_loss",
    "from_means",
    "from_weights",
    "lower_bound",
    "max_margin",
    "optimum",
    "paired",
    "phase_map",
    "schatten_bound",
    "schatten_norm",
    "srg",
    "srg_loss",
]
