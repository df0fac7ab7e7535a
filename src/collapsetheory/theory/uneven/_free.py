"""A descent on all the weights of a collapsed network."""

import math

import numpy as np

from collapsetheory.theory.model import DERIVED_HERE
from collapsetheory.theory.uneven._lengths import at_rest
from collapsetheory.theory.uneven._network import Network
from collapsetheory.theory.uneven._quasi_newton import minimised
from collapsetheory.theory.uneven._reduced import Reduced

_EVALUATIONS_A_ROUND = 100  # between two estimates of the curvatures
_IDLE = 1e-4  # a direction of X under this share of the largest is on its way to zero


def descended(reduced: Reduced, network: Network, evaluations: int) -> Network:
    """Return the network after at most so many gradients. A ReLU's kink can stop it early."""
    variables = reduced.variables(network)
    while evaluations > 0:
        curvatures = [np.ones_like(factor) for factor in network.factors]
        if not reduced.has_ridge:
            means = reduced.layers(variables[: reduced.L])[-1]
            curvatures += reduced.curvatures(means, *variables[reduced.L :])[1:]
        budget = min(evaluations, _EVALUATIONS_A_ROUND)
        variables, _, is_at_rest = minimised(reduced.slopes, variables, curvatures, budget)
        evaluations = 0 if is_at_rest else evaluations - budget
    return reduced.moved(network, variables)


def one_layer_network(reduced: Reduced) -> Network:
    """Return the minimum at L = 1, by a descent from a simplex. At a short width it may be local.

    The least penalty of the logits Z = W X is λ̄ times their nuclear norm, so from width K on the
    problem is convex in Z and b. A descent cannot raise the rank, so it starts from the full one.
    """
    K, decay = reduced.K, reduced.decay
    logits = np.eye(K)
    if not reduced.has_ridge:
        logits = (logits - 1 / K) * math.log(K + 1 / decay)  # about the best margin
    left, values, right = np.linalg.svd(logits * reduced.roots)
    kept = slice(reduced.problem.width)
    roots = np.sqrt(values[kept])
    X, classifier = roots[:, None] * right[kept], left[:, kept] * roots
    start = Network.whole([X], classifier, np.zeros((K, 1)), "generalised simplex", DERIVED_HERE)
    end = descended(reduced, start, reduced.evaluations_to_rest(start))

    left, values, right = np.linalg.svd(end.factors[0], full_matrices=False)
    basis = left[:, values >= _IDLE * values[0]]
    trimmed = end._replace(classifier=end.classifier @ basis)
    only_bias = at_rest(reduced, reduced.zero())
    return min(only_bias, trimmed.as_one_piece([basis.T @ end.factors[0]]), key=reduced.loss)
