"""The problem and its solutions, with all that a solver needs to build one."""

from collapsetheory.theory._citations import (
    DERIVED_HERE,
    FOUND_BY_SEARCH,
    FROM_THE_USER,
    derived_from,
)
from collapsetheory.theory.arithmetic import FLOAT
from collapsetheory.theory.blocks import (
    Block,
    Factors,
    Witness,
    cheapest,
    deepened,
    log_cost_index,
    preactivations,
    rounded,
    unit,
    without_classes,
)
from collapsetheory.theory.losses import LOSSES
from collapsetheory.theory.model._architecture import Architecture
from collapsetheory.theory.model._arguments import (
    ACTIVATIONS,
    CLASSIC_VARIANTS,
    EVEN_VARIANTS,
    MAX_K,
    MAX_L,
    MAX_N,
    check_decay,
)
from collapsetheory.theory.model._construction import Construction
from collapsetheory.theory.model._deletion import (
    MAX_DENSE_CLASSES,
    check_deletable,
    delete_classes,
    shrunk,
)
from collapsetheory.theory.model._direct_sums import better_form, construct, direct_sum
from collapsetheory.theory.model._numerical import Numerical, lowest
from collapsetheory.theory.model._problem import DUFM, check_problem
from collapsetheory.theory.model._separable import Separable
from collapsetheory.theory.model._solution import Solution
from collapsetheory.theory.model._spectrum import Spectrum
from collapsetheory.theory.model._weights import check_size, padded, real_array
from collapsetheory.theory.model.given import from_means, from_weights

__all__ = [
    "ACTIVATIONS",
    "CLASSIC_VARIANTS",
    "DERIVED_HERE",
    "DUFM",
    "EVEN_VARIANTS",
    "FLOAT",
    "FOUND_BY_SEARCH",
    "FROM_THE_USER",
    "LOSSES",
    "MAX_DENSE_CLASSES",
    "MAX_K",
    "MAX_L",
    "MAX_N",
    "Architecture",
    "Block",
    "Construction",
    "Factors",
    "Numerical",
    "Separable",
    "Solution",
    "Spectrum",
    "Witness",
    "better_form",
    "cheapest",
    "check_decay",
    "check_deletable",
    "check_problem",
    "check_size",
    "construct",
    "deepened",
    "delete_classes",
    "derived_from",
    "direct_sum",
    "from_means",
    "from_weights",
    "log_cost_index",
    "lowest",
    "padded",
    "preactivations",
    "real_array",
    "rounded",
    "shrunk",
    "unit",
    "without_classes",
]
