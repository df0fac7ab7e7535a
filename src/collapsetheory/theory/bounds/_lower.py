"""A bound on the objective of every network."""

import numpy as np

from collapsetheory.theory.model import DUFM
from collapsetheory.theory.reduction import SquaredFit

_ROUNDED_DOWN = 1 - 2e-14  # by more than the error of the minimisation


def lower_bound(p: DUFM) -> float:
    r"""Return a value that no network goes below, collapsed or not, at any width.

    The outputs' nuclear norm is at most the product of all the Frobenius norms. That gives DNC's
    loss with $K^{2/(L+1)}$ in place of the cost index K: tight at L = 1, and weak after.

    Examples:
        >>> round(lower_bound(DUFM(L=1, K=10, weight_decay=0.01)), 12)
        0.095
    """
    p.require("the lower bound", "width", "activation", "nonnegative")
    least_index = p.K ** (2 / (p.L + 1))
    best = SquaredFit().minimise(p.L, np.array([least_index * p.mean_decay]))
    loss = float(best.loss.item())
    return loss * _ROUNDED_DOWN if best.scale.any() else loss  # the zero network's loss is exact
