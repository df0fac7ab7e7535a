"""How a bound for equal classes without a bias carries over to other problems.

The manual's page on variants has both proofs.
"""

import math

import numpy as np

from collapsetheory.theory.blocks import Grid, PerCell
from collapsetheory.theory.model import DUFM

_ROUNDING = 1e-12  # relative; above the error of the logarithms here
_MOST_LOG = 700  # whose exponential is a float


def equal_parts(p: DUFM) -> tuple[Grid, PerCell]:
    """Return problems with equal classes, and the share of each one's least loss that `p` pays.

    Each keeps the j largest classes, with as many samples as the smallest of them has. Those are
    the share r of all samples, so the objective is at least r times theirs with every decay over r.
    """
    if p.is_balanced:
        return Grid.of(p.cell()), np.ones(1)
    sizes, counts = np.unique(p.class_sizes, return_counts=True)
    classes = np.cumsum(counts[::-1])[::-1].astype(float)
    is_a_problem = classes >= p.loss_function.least_classes
    smallest, classes = sizes[is_a_problem] / p.N, classes[is_a_problem]
    shares = classes * smallest
    log_decays = float(p.cell().log_decays) + np.log(p.K * smallest) - (p.L + 1) * np.log(shares)
    return Grid(np.full_like(classes, p.L), classes, log_decays), shares * (1 - _ROUNDING)


def most_saved_by_bias(p: DUFM) -> float:
    """Return the most by which a decayed last bias can lower the least loss, rounded up.

    One more neuron in each layer, equal on all samples, does the work of a bias b at the penalty
    (L+1)/2 λ̄ (K ‖b‖²)^(1/(L+1)). This is the largest excess of that over λ_b/2 ‖b‖², which is
    L/2 (K λ̄^(L+1) / λ_b)^(1/L).
    """
    log_root = (math.log(p.K) + float(p.cell().log_decays) - math.log(p.bias_decay)) / p.L
    return p.L / 2 * math.exp(min(log_root, _MOST_LOG)) * (1 + _ROUNDING)
