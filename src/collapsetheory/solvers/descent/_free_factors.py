"""What a decay of zero means for a run: there may be no minimum, or one that costs nothing.

The runs of a batch may differ in their decays, so each answer is for each run.
"""

import math
from typing import Annotated, TypeAlias

import numpy as np

from collapsetheory._core.arrays import BoolArray, FloatArray
from collapsetheory.solvers.engine import Array
from collapsetheory.solvers.objective import Evaluation
from collapsetheory.theory import DUFM

Verdicts: TypeAlias = Annotated[BoolArray, "run"]

# Where a perfect fit costs nothing, the loss falls to rounding noise. Changes of the loss are then
# measured against the loss plus this.
_FLOOR = 1e-6


def has_zero_decay(p: DUFM, now: Evaluation[Array]) -> Verdicts:
    """Whether H1 or a weight matrix is free in a run's own problem."""
    return np.asarray(~now.decays[:, : p.L + 1].all(axis=1))


def has_free_factor(p: DUFM, now: Evaluation[Array]) -> Verdicts:
    """Whether something is free that another factor multiplies, so that it may grow for ever."""
    return np.asarray(~now.decays[:, : p.architecture.hidden_biases.stop].all(axis=1))


def may_creep(p: DUFM, now: Evaluation[Array]) -> Verdicts:
    """Whether free hidden biases can stand in for a last one, ever more cheaply as they grow."""
    is_possible = p.architecture.has_hidden_bias and not (p.bias or p.layer_norm)
    return np.asarray(is_possible & (now.decays[:, -1] == 0))


def loss_floors(p: DUFM, now: Evaluation[Array]) -> Annotated[FloatArray, "run"]:
    """Return what to add to each loss, wherever a change is measured as a share of it."""
    needed = [0, p.L] if p.architecture.residual else range(p.L + 1)
    fits_for_nothing = ~now.decays[:, needed].any(axis=1)
    is_attained = p.loss_function.attains_least_fit(p.label_smoothing)
    return np.where(fits_for_nothing & is_attained, _FLOOR, 0.0)


def avoidable_losses(p: DUFM, now: Evaluation[Array]) -> Annotated[FloatArray, "run"]:
    """Return each loss above that of perfect outputs which cost nothing."""
    return (now.loss - p.loss_function.least_fit(p.K, p.label_smoothing)).clip(min=0)


def has_no_minimum(p: DUFM, now: Evaluation[Array]) -> Verdicts:
    """Whether growing a free factor is sure to lower a run's loss, however large it already is.

    That is so if it can trade its scale with a factor that pays. It is also so for a free
    classifier that gets every sample right, under a loss that no finite outputs minimise.
    """
    factors = np.array(p.architecture.trading_factors, dtype=int)
    # The hidden biases from a growing factor up to a later, shrinking one have to grow too.
    growing, shrinking = factors[:, None], factors
    has_none_between = (shrinking < growing) | (shrinking == 1)
    has_free_biases = ~now.decays[:, None, p.architecture.hidden_biases].any(axis=2, keepdims=True)
    can_trade = np.any(
        (now.decays[:, growing] == 0)
        & (now.penalties[:, None, shrinking] > 0)
        & (has_none_between | has_free_biases),
        axis=(1, 2),
    )
    if p.loss_function.attains_least_fit(p.label_smoothing):
        return np.asarray(can_trade)
    has_free_classifier = ~now.decays[:, [p.L, -1] if p.bias else [p.L]].any(axis=1)
    is_always_right = p.N * now.fit < math.log(2)  # each sample gives its class over a half
    return np.asarray(can_trade | (has_free_classifier & is_always_right))
