"""The best direct sum of known blocks."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from collapsetheory._core.checks import whole
from collapsetheory.atlas import store
from collapsetheory.atlas._catalogue import all_blocks, largest_blocks
from collapsetheory.atlas._knapsack import cheapest_sums, cheapest_within_width, handicapped, merged
from collapsetheory.atlas._prices import cost_indices, loss_shares
from collapsetheory.theory.blocks import Block, Grid
from collapsetheory.theory.families import DNC, LostClasses
from collapsetheory.theory.losses import Loss
from collapsetheory.theory.model import DUFM, Construction, construct

EXHAUSTIVE = 100  # up to this many classes, every direct sum is considered
_VANISHING_DECAY = 1e-15  # at which the least loss is the least cost index
_TRIED_PER_SERIES = 2  # of the largest members, where blocks are chosen greedily


def best_known(p: DUFM, width: int | None = None) -> Construction:
    """Return the known solution with the lowest loss at the problem's own decays.

    It is the best direct sum of DNC, SRG, the families and the atlas's witnesses, and its `origin`
    names the blocks. Past 100 classes, large blocks are chosen greedily until 100 are left. It is
    an upper bound on the optimum from its own `width` on, which can be far above K. Its cost index,
    threshold and formulas are those of the blocks chosen.

    Args:
        p: The problem.
        width: The most neurons that a layer may have. The default is the problem's own limit.

    Examples:
        >>> s = best_known(DUFM(L=4, K=10))
        >>> s.origin, round(s.cost_index, 4)
        ('SRG(5)', 8.1681)
    """
    if width is not None:
        width = whole("width", width)
        p = replace(p, width=min(width, p.width or width))
    p.require("best_known", "width", "loss")
    loss = p.loss_function
    if loss.ignores_common_shift:  # without a ReLU the simplex is better, and it is no block
        whole(f"under {loss.name}, L", p.L, 2)
    if loss.shares_one_scale:  # no class may be lost
        whole(f"under {loss.name}, the width", p.width or p.K, p.K)

    chooser = _Chooser(p.L, Grid.of(p.cell()), loss)
    chosen: list[Block] = []
    classes, room = p.K, p.width or math.inf
    while classes > EXHAUSTIVE:
        large = chooser.large_blocks(classes, room)
        chosen += large
        classes -= sum(block.K for block in large)
        room -= _total_width(large)
    return construct(p, "best_known", merged([*chosen, *chooser.best_sum(classes, room)]))


def entry(L: int, K: int, stored: store.Stored | None = None) -> Construction:
    """Return the atlas's entry: the known construction of least cost index, at a tiny decay.

    Args:
        L: The depth.
        K: The number of classes.
        stored: The witnesses to use. The default is the package's own.

    Examples:
        >>> s = entry(3, 7)
        >>> s.beats_dnc, s.width
        (True, 7)
    """
    p = DUFM(L, K, weight_decay=_VANISHING_DECAY)
    if p.K > EXHAUSTIVE:
        return best_known(p)
    blocks = all_blocks(p.L, p.K, store.shipped() if stored is None else stored)
    indices = cost_indices(blocks, Grid.of(p.cell()), p.loss_function)
    (positions,) = cheapest_sums(blocks, indices, [p.K])
    return construct(p, "the atlas", merged([blocks[position] for position in positions]))


class _Chooser:
    """Picks blocks for some of the classes of one problem, within some of its width."""

    def __init__(self, L: int, grid: Grid, loss: Loss) -> None:
        self.L = L
        self.grid = grid
        self.loss = loss

    def best_sum(self, classes: int, room: float) -> list[Block]:
        """Return the best of all direct sums on so many classes."""
        blocks = all_blocks(self.L, classes, store.shipped())
        prices = loss_shares(blocks, self.grid, self.loss)
        (positions,) = cheapest_sums(blocks, prices, [classes])
        if _total_width([blocks[position] for position in positions]) > room:
            if not self.loss.shares_one_scale:
                blocks.append(LostClasses(self.L, 1))
                prices = np.vstack([prices, loss_shares(blocks[-1:], self.grid, self.loss)])
            positions = cheapest_within_width(blocks, prices, classes, int(room))
        return [blocks[position] for position in positions]

    def large_blocks(self, classes: int, room: float) -> list[Block]:
        """Return copies of the block that saves most over DNC, or else DNC until few are left."""
        served = int(min(classes, room))
        if served <= EXHAUSTIVE:
            return [LostClasses(self.L, classes - EXHAUSTIVE)]

        collapsed = DNC(served - EXHAUSTIVE).block(self.L)
        blocks = [collapsed]
        for block in largest_blocks(self.L, served, _TRIED_PER_SERIES):
            extra_neurons = (max(block.widths) - block.K) * (served // block.K)
            if not block.is_filler and extra_neurons <= room - served:
                blocks.append(block)

        # Fill the classes with copies of one block, and price those left over as DNC's.
        prices = handicapped(loss_shares(blocks, self.grid, self.loss))[:, 0]
        copies, left_over = np.divmod(served, [block.K for block in blocks])
        best = int(np.argmin(copies * prices + left_over * prices[0] / collapsed.K))
        return [collapsed] if blocks[best] is collapsed else [blocks[best]] * int(copies[best])


def _total_width(blocks: Sequence[Block]) -> int:
    """The sum of the blocks' own widths, which bounds the width of their direct sum."""
    return sum(max(block.widths) for block in blocks)
