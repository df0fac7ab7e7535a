"""The best known solution of any problem, from the search that covers its variant."""

from dataclasses import replace

from collapsetheory._core.checks import whole
from collapsetheory.atlas._plain import plain_best
from collapsetheory.atlas.residual import residual_best
from collapsetheory.atlas.uneven import uneven_best
from collapsetheory.theory.model import DUFM, Solution, check_problem
from collapsetheory.theory.uneven import UnusedBiases, is_uneven, without_hidden_bias


def best_known(p: DUFM, width: int | None = None) -> Solution:
    """Return the known solution with the lowest loss at the problem's own decays.

    It is a direct sum of DNC, SRG, the families and the atlas's witnesses, and its `origin` names
    the blocks. It is an upper bound on the optimum from its own `width` on, which can be far above
    K, so give a width if you want its weights. Its cost index, threshold and formulas are those of
    the blocks chosen.

    Witnesses are shortlisted by their cost index. So at a heavy decay, a smaller width can give a
    slightly lower loss.

    Under cross-entropy it is mostly one network of low rank, at any width from 2.

    With a last bias or unequal classes it is the end of a short numerical search from those, for up
    to 2,000 classes. It is never above `dnc`, `srg` or the best known solution without the bias.
    Hidden biases are left at zero, so better solutions may exist.

    With residual blocks it is DNC, or a network whose blocks amplify a layer of low rank. That
    takes a few seconds, and under the squared loss needs a width of K or more. Under cross-entropy,
    or with a last bias or unequal classes, it is a numerical search, which refuses large problems.

    Args:
        p: The problem.
        width: The most neurons that a layer may have. The default is the problem's own limit.

    Examples:
        >>> s = best_known(DUFM(L=4, K=10))
        >>> s.origin, round(s.cost_index, 4)
        ('SRG(5)', 8.1681)
    """
    check_problem(p)
    if width is not None:
        width = whole("width", width)
        p = replace(p, width=min(width, p.width or width))
    if p.architecture.has_hidden_bias:
        return UnusedBiases(p, best_known(without_hidden_bias(p)))
    if "residual" in p.departures:
        return residual_best(p)
    return uneven_best(p) if is_uneven(p) else plain_best(p)
