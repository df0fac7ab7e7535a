"""Bounds on the objective and the cost index of every network."""

from collapsetheory.theory.blocks import Grid
from collapsetheory.theory.inequalities import least_mean_decay, scaled_loss
from collapsetheory.theory.model import DUFM, check_problem
from collapsetheory.theory.residual import least_residual_loss

# A width and H1 >= 0 only rule networks out. Networks without ReLUs have bounds of their own.
_COVERED = ("loss", "width", "nonnegative", "activation")


def lower_bound(p: DUFM) -> float:
    r"""Return a value that no network's objective goes below, collapsed or not, at any width.

    It is the best of the theorems that apply to the problem's loss, rounded down. As the decay
    vanishes it approaches the loss of a solution whose cost index is `index_bound(p)`.

    Args:
        p: A problem with classes of one size and no bias.

    Examples:
        >>> round(lower_bound(DUFM(L=1, K=10, weight_decay=0.01)), 12)
        0.095
    """
    check_problem(p)
    if "residual" in p.departures:
        return least_residual_loss(p)
    p.require("the lower bound", *_COVERED)
    grid, loss = Grid.of(p.cell()), p.loss_function
    if p.is_linear:
        price = index_bound(p) * least_mean_decay(grid)
        return float(scaled_loss(loss.scale_fit(p.K), grid.L, price).item())
    return float(loss.bound.least_loss(grid).item())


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
