"""A short descent on all the weights of a few collapsed networks at once.

A count of operations sets the number of steps, so the result does not depend on the clock.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from collapsetheory.atlas._adam import adam
from collapsetheory.theory.blocks import Factors, last_means, unit
from collapsetheory.theory.classifiers import guessed_classifier, usual_mean_margin

Stack = NDArray[np.float32]  # network, row, column

LEAST_DECAY = 1e-12  # float32 cannot hold the wrong classes' probabilities at less

# The budget is in logits, whose exponentials take most of the time: about 0.3 s in all.
_BUDGET = 7e7
_LOGITS_PER_FACTOR = 5000  # as costly as the calls of numpy for one factor of the whole batch
_MOST_STEPS = 1500

_RATE = 0.06  # of the root mean square of M1's entries
_NEGLIGIBLE_LOGIT = -60  # below the largest. Smaller exponentials would be slow subnormal numbers


def polished(networks: Sequence[Factors], decay: float, share_of_budget: float) -> list[Factors]:
    """Give networks of one L and K a classifier, and return M1, W1, ..., WL after the descent."""
    if not networks:
        return []
    starts = [_balanced_weights(network, decay) for network in networks]
    K = networks[0][0].shape[1]
    work = len(starts) * K * K + _LOGITS_PER_FACTOR * len(starts[0])
    return descended(starts, decay, min(int(share_of_budget * _BUDGET / work), _MOST_STEPS), _RATE)


def descended(starts: Sequence[Factors], decay: float, steps: int, rate: float) -> list[Factors]:
    """Return balanced M1, W1, ..., WL after some steps, at a rate relative to M1's entries."""
    return adam(starts, partial(_write_gradient, decay=decay), steps, rate, np.float32)


def balanced(weights: Factors) -> Factors:
    """Give all factors the same norm, which leaves the logits as they are."""
    norm = math.exp(np.log([np.linalg.norm(factor) for factor in weights]).mean())
    return [norm * factor for factor in unit(weights)]


def _balanced_weights(network: Factors, decay: float) -> Factors:
    network = unit(network)
    classifier = guessed_classifier(last_means(network), usual_mean_margin(decay))
    norm = float(np.linalg.norm(classifier)) ** (1 / (len(network) + 1))
    return [norm * factor for factor in unit([*network, classifier])]


def _write_gradient(factors: Sequence[Stack], gradients: Sequence[Stack], decay: float) -> None:
    """Write that of the objective over the decay."""
    M1, *hidden, classifier = factors
    layers = [M1]
    for W in hidden:
        layers.append(np.maximum(W @ layers[-1], 0))
    delta = classifier @ layers[-1]
    delta -= delta.max(axis=1, keepdims=True)
    np.exp(np.maximum(delta, _NEGLIGIBLE_LOGIT, out=delta), out=delta)
    classes = np.arange(M1.shape[2])
    right = delta[:, classes, classes]
    delta[:, classes, classes] = 0
    wrong = delta.sum(axis=1)  # summing these keeps the digits that 1 - p would lose
    delta[:, classes, classes] = -wrong
    delta /= ((right + wrong) * (len(classes) * decay))[:, None]
    for l in reversed(range(1, len(factors))):
        gradients[l][:] = delta @ layers[l - 1].mT + factors[l]
        delta = factors[l].mT @ delta
        if l > 1:
            delta *= layers[l - 1] > 0
    gradients[0][:] = delta + M1
