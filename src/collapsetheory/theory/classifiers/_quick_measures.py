"""Quick measures of a collapsed network M1, W1, ..., WL with the classifier that it has.

They optimise nothing, so a search can afford them for every network that it sees.
"""

import math
from collections.abc import Sequence
from typing import Annotated, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.theory.blocks import Means, last_means
from collapsetheory.theory.reduction import decay_term

Classifier: TypeAlias = Annotated[FloatArray, "class", "neuron"]

MEAN_OVER_LEAST_MARGIN = 1.5  # in a good network, roughly
_LEAST_STARTING_MARGIN = 3.0  # from smaller logits, heavy decay takes a start straight to zero
_RIDGE = 1e-2  # of the mean eigenvalue, so that a guess does not lean on faint directions


def logits_of(weights: Sequence[FloatArray]) -> Annotated[FloatArray, "row", "class"]:
    """Return the outputs of M1, W1, ..., WL.

    Examples:
        >>> logits_of([np.eye(2), np.eye(2), np.array([[1.0, -1.0]])])
        array([[ 1., -1.]])
    """
    return weights[-1] @ last_means(weights[:-1])


def usual_mean_margin(mean_decay: float) -> float:
    """Estimate the mean margin of a good network, for a descent to start from.

    Examples:
        >>> round(usual_mean_margin(1e-3))
        10
    """
    return MEAN_OVER_LEAST_MARGIN * max(-math.log(mean_decay), _LEAST_STARTING_MARGIN)


def guessed_classifier(means: Means, mean_margin: float) -> Classifier:
    """Regress I - J/K on the class means, and scale the result to a given mean margin.

    Examples:
        >>> guessed_classifier(np.eye(2), mean_margin=2)
        array([[ 1., -1.],
               [-1.,  1.]])
    """
    neurons, K = means.shape
    size = np.abs(means).max() or 1.0
    unit_means = means / size
    gram = unit_means @ unit_means.T
    ridge = _RIDGE * (np.trace(gram) or 1.0) / min(neurons, K)
    classifier: Classifier = np.linalg.solve(gram + ridge * np.eye(neurons), unit_means).T
    classifier -= classifier.mean(axis=0)
    found = np.vdot(classifier.T, unit_means) / (K - 1)
    return classifier * (mean_margin / found / size) if found > 0 else classifier


def log_margin_index(weights: Sequence[FloatArray]) -> float:
    """Return log (P/m²)^(1/(L+1)), which bounds log κ from above.

    P is the product of the squared norms and m the least margin. If m <= 0 the result is infinite.

    Examples:
        >>> round(math.exp(log_margin_index([np.eye(3)] * 3)), 12)
        3.0
    """
    least = _margins(weights).min()
    if not least > 0:
        return math.inf
    return (_log_cost(weights) - 2 * math.log(least)) / len(weights)


def rescaled_loss(weights: Sequence[FloatArray], mean_decay: float) -> float:
    """Return the objective once the factors are balanced, which leaves the logits as they are.

    Examples:
        >>> rescaled_loss([np.zeros((2, 2))] * 3, mean_decay=0.1) == math.log(2)
        True
    """
    fit = np.logaddexp(0, np.logaddexp.reduce(-_margins(weights), axis=1)).mean()
    norm = math.exp(_log_cost(weights) / len(weights))
    return float(fit + decay_term(1, len(weights) - 1, norm * mean_decay))


def _margins(weights: Sequence[FloatArray]) -> Annotated[FloatArray, "class", "other class"]:
    """By how much each class's own logit leads each other one. It leads itself by infinity."""
    logits = logits_of(weights).T
    margins: FloatArray = logits.diagonal()[:, None] - logits
    np.fill_diagonal(margins, np.inf)
    return margins


def _log_cost(weights: Sequence[FloatArray]) -> float:
    with np.errstate(divide="ignore"):
        return float(np.log([np.vdot(factor, factor) for factor in weights]).sum())
