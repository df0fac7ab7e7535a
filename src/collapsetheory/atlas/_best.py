"""The best direct sum of known blocks."""

import math
from dataclasses import replace

from collapsetheory._core.checks import choice, whole
from collapsetheory.atlas import cross_entropy, store
from collapsetheory.atlas._catalogue import offers
from collapsetheory.atlas._chooser import MOST_BY_INDEX, Chooser
from collapsetheory.atlas._knapsack import merged
from collapsetheory.atlas._least_index import least_index_sum
from collapsetheory.atlas.residual import residual_best
from collapsetheory.atlas.uneven import uneven_best
from collapsetheory.theory.blocks import Grid
from collapsetheory.theory.losses import LossName
from collapsetheory.theory.model import DUFM, Construction, Solution, check_problem, construct
from collapsetheory.theory.uneven import UnusedBiases, is_uneven, without_hidden_bias

VANISHING_DECAY = 1e-15  # at which no block is zero, and the cost index decides the loss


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
    takes a few seconds, and needs the squared loss and a width of K or more.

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
    if "residual" in p.departures:
        return residual_best(p, _best_sum)
    if p.architecture.has_hidden_bias:
        return UnusedBiases(p, best_known(without_hidden_bias(p)))
    return uneven_best(p, _best_sum) if is_uneven(p) else _best_sum(p)


def _best_sum(p: DUFM) -> Construction:
    """The best known solution with equal classes and no bias."""
    p.require("best_known", "width", "loss")
    loss = p.loss_function
    if not loss.needs_full_rank:
        _check_sizes_of_low_rank(p)
        return construct(p, "best_known", *cross_entropy.candidates(p))

    chooser = Chooser(p.L, Grid.of(p.cell()), loss)
    return construct(p, "best_known", *map(merged, chooser.sums(p.K, p.width or math.inf)))


def entry(
    L: int,
    K: int,
    stored: store.Atlas | None = None,
    *,
    width: int | None = None,
    loss: LossName = "squared",
) -> Construction:
    """Return the atlas's entry: the known construction of least cost index, at a tiny decay.

    Args:
        L: The depth.
        K: The number of classes.
        stored: The witnesses to use. The default is the package's own.
        width: The most neurons that a layer may have, from K up, or from 2 under cross-entropy.
        loss: Whose cost index is meant. `stored` is for the squared loss, up to 4,000 classes.

    Examples:
        >>> s = entry(3, 7)
        >>> s.beats_dnc, s.width
        (True, 7)
    """
    p = DUFM(L, K, weight_decay=VANISHING_DECAY, width=width, loss=loss)
    if not p.loss_function.needs_full_rank:
        choice(f"under {loss}, stored", stored, (None,))
        _check_sizes_of_low_rank(p)
        known = cross_entropy.index_candidates(p.L, p.K, p.width)
        return construct(p, "the atlas", *(known[-1:] or cross_entropy.candidates(p)))
    p.require_width("the atlas", p.K)
    if p.K > MOST_BY_INDEX:
        return _best_sum(p)
    atlas = store.shipped() if stored is None else stored
    blocks = least_index_sum(offers(p.L, p.K, atlas, p.K), p.K, p.width or math.inf)
    return construct(p, "the atlas", merged(blocks))


def _check_sizes_of_low_rank(p: DUFM) -> None:
    """Without a ReLU the simplex is better, and it is no block. One neuron parts no two classes."""
    whole(f"under {p.loss}, L", p.L, 2)
    whole(f"under {p.loss}, the width", p.width or p.K, 2)
