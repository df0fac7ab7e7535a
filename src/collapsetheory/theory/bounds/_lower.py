"""Bounds on the objective and the cost index of every network."""

import numpy as np

from collapsetheory._core.errors import InputError
from collapsetheory.theory.blocks import Grid, PerCell
from collapsetheory.theory.bounds._carried import equal_parts, most_saved_by_bias
from collapsetheory.theory.inequalities import least_mean_decay, scaled_loss
from collapsetheory.theory.model import DUFM, EVEN_VARIANTS, check_problem
from collapsetheory.theory.residual import least_residual_loss

# A width and H1 >= 0 only rule networks out. Networks without ReLUs have bounds of their own.
_COVERED = EVEN_VARIANTS


def lower_bound(p: DUFM) -> float:
    r"""Return a value that no network's objective goes below, collapsed or not, at any width.

    It is the best of the theorems that apply to the problem's loss, rounded down. As the decay
    vanishes it approaches the loss of a solution whose cost index is `index_bound(p)`.

    With unequal classes it is the bound of the best subset of samples that has equal ones, and a
    decayed bias lowers it by the most that such a bias can save. Both loosen it. Residual
    blocks have a bound of their own, and no `index_bound`.

    Args:
        p: A problem without a free bias.

    Examples:
        >>> round(lower_bound(DUFM(L=1, K=10, weight_decay=0.01)), 12)
        0.095
    """
    check_problem(p)
    if "residual" in p.departures:
        return least_residual_loss(p)
    decayed_bias = ["bias"] if p.bias_decay else []  # a free one is refused
    p.require("the lower bound", *_COVERED, "n", *decayed_bias)
    grid, shares = equal_parts(p)
    least = float(np.max(shares * _least_losses(p, grid)))
    if not p.bias:
        return least
    saved = most_saved_by_bias(p)
    if least <= saved:
        raise InputError(
            f"the lower bound says nothing at so light a bias_decay as {p.bias_decay:g}; "
            "it holds without the bias, or at a heavier one"
        )
    return least - saved


def _least_losses(p: DUFM, grid: Grid) -> PerCell:
    """The bound of each problem of a grid, with the loss and the activation of `p`."""
    loss = p.loss_function
    if not p.is_linear:
        return loss.bound.least_loss(grid)
    price = loss.bound.least_linear_index(grid) * least_mean_decay(grid)
    return scaled_loss(loss.scale_fit(grid.K), grid.L, price)


def index_bound(p: DUFM) -> float:
    r"""Return a value that no network's cost index $\kappa$ goes below, at any width.

    A solution's `cost_index` over this value is the most by which its loss can exceed the optimum's
    as the decay vanishes. It is rounded down, and depends on neither the decays nor `n`.

    Args:
        p: A problem with classes of one size and no bias.

    Examples:
        >>> round(index_bound(DUFM(L=1, K=10)), 12)
        10.0
    """
    check_problem(p)
    p.require("the lower bound", *_COVERED)
    grid, bound = Grid.of(p.cell()), p.loss_function.bound
    least = bound.least_linear_index(grid) if p.is_linear else bound.least_index(grid)
    return float(least.item())
