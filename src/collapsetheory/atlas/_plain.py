"""The best direct sum of known blocks, for equal classes without a bias or shortcuts."""

import math

from collapsetheory._core.checks import choice, whole
from collapsetheory.atlas import cross_entropy, store
from collapsetheory.atlas._catalogue import offers
from collapsetheory.atlas._chooser import MOST_BY_INDEX, Chooser
from collapsetheory.atlas._knapsack import merged
from collapsetheory.atlas._least_index import least_index_sum
from collapsetheory.theory.blocks import Grid
from collapsetheory.theory.losses import LossName
from collapsetheory.theory.model import DUFM, Construction, construct

VANISHING_DECAY = 1e-15  # at which no block is zero, and the cost index decides the loss


def plain_best(p: DUFM) -> Construction:
    """Return `best_known` for such a problem. The searches of the variants start from it."""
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
        return plain_best(p)
    atlas = store.shipped() if stored is None else stored
    blocks = least_index_sum(offers(p.L, p.K, atlas, p.K), p.K, p.width or math.inf)
    return construct(p, "the atlas", merged(blocks))


def _check_sizes_of_low_rank(p: DUFM) -> None:
    """Without a ReLU the simplex is better, and it is no block. One neuron parts no two classes."""
    whole(f"under {p.loss}, L", p.L, 2)
    whole(f"under {p.loss}, the width", p.width or p.K, 2)
