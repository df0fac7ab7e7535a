"""Solutions with a bias or with unequal classes, where no one-variable problem is left.

*Uneven* means either here, and a *plain* problem has neither.
Each solution starts from a construction of the plain problem, and ends as explicit weights.

    _reduced       the objective of a collapsed network under one decay, and its gradient
    _network       such a network, as a direct sum of pieces
    _quasi_newton  the minimiser
    _lengths       a direct sum at its best class lengths, classifier and bias
    _placing       which classes a construction serves, and in which places
    _free          a descent on all the weights, which is the optimum at L = 1
    _collapse      DNC
    _solutions     the results, as solutions like any other
"""

from collapsetheory.theory.uneven._collapse import one_layer_optimum, orthogonal_network, uneven_dnc
from collapsetheory.theory.uneven._free import descended
from collapsetheory.theory.uneven._lengths import at_rest, refitted
from collapsetheory.theory.uneven._network import Network
from collapsetheory.theory.uneven._placing import best_placed, kept_counts, placed
from collapsetheory.theory.uneven._reduced import Reduced
from collapsetheory.theory.uneven._solutions import (
    Refitted,
    UnusedBiases,
    is_uneven,
    without_bias,
    without_hidden_bias,
)

__all__ = [
    "Network",
    "Reduced",
    "Refitted",
    "UnusedBiases",
    "at_rest",
    "best_placed",
    "descended",
    "is_uneven",
    "kept_counts",
    "one_layer_optimum",
    "orthogonal_network",
    "placed",
    "refitted",
    "uneven_dnc",
    "without_bias",
    "without_hidden_bias",
]
