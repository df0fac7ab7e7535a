r"""The feature decay at which a network's layers are in balance.

A backbone's features have no decay of their own, but a problem needs one. A network has a way to
grow H1 by a factor t that leaves its outputs alone, and at a stationary point the penalty cannot
fall along it. Setting the derivative at t = 1 to zero fixes $\lambda_H$:

| Layers | What else changes | Balance |
|---|---|---|
| Plain, any biases | $W_1/t$ | $\lambda_H\|H_1\|^2 = \lambda_1\|W_1\|^2$ |
| Residual | $W_L/t$, hidden $tb_l$ | $\lambda_H\|H_1\|^2 = \lambda_L\|W_L\|^2 - \lambda_b\|b\|^2$ |
| LayerNorm | nothing, up to its ε | $\lambda_H = 0$ |
"""

from collections.abc import Sequence

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.errors import InputError
from collapsetheory.theory import DUFM


def balancing_decay(p: DUFM, weights: Sequence[FloatArray]) -> float:
    """Return that decay, whatever `p`'s own is. It is negative if hidden biases outweigh WL.

    Examples:
        >>> balancing_decay(DUFM(L=1, K=2, weight_decay=0.5), [2 * np.eye(2), np.eye(2)])
        0.125
    """
    if p.layer_norm:
        return 0.0
    of_each = penalties(p, weights)
    if p.architecture.residual:
        counterweight = of_each[p.L] - sum(of_each[p.architecture.hidden_biases])
    else:
        counterweight = of_each[1]
    squared_norm = float(np.vdot(weights[0], weights[0]))
    if not squared_norm:
        raise InputError("H is all zeros, so no decay balances it; pass feature_decay")
    return 2 * counterweight / squared_norm


def penalties(p: DUFM, weights: Sequence[FloatArray]) -> list[float]:
    """Return each array's term in the penalty."""
    pairs = zip(p.decays, weights, strict=True)
    return [decay / 2 * float(np.vdot(array, array)) for decay, array in pairs]
