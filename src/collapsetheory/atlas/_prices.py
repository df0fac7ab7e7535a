"""What each block of the catalogue would add to the loss of each problem."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.theory.arithmetic import FLOAT
from collapsetheory.theory.blocks import Block, BlockMeasure, BlockTable, Grid
from collapsetheory.theory.losses import Loss

Prices: TypeAlias = Annotated[FloatArray, "block", "problem"]


def loss_shares(blocks: Sequence[Block], grid: Grid, loss: Loss) -> Prices:
    """Return each block's `Loss.shares`, whose least sum is the least loss."""
    return _measured(blocks, grid, loss.shares, with_mass=loss.needs_mass)


def cost_indices(blocks: Sequence[Block], grid: Grid, loss: Loss) -> Prices:
    """Return each block's cost index, whose least sum is the best as the decays vanish."""
    return _measured(blocks, grid, loss.block_indices, with_mass=loss.needs_mass)


def _measured(
    blocks: Sequence[Block], grid: Grid, measure: BlockMeasure, *, with_mass: bool
) -> Prices:
    """Measure each block in each problem. Where it has too many classes, the price is infinite."""
    prices = np.full((len(blocks), grid.K.size), np.inf)
    sizes = np.array([block.K for block in blocks])
    # Spectra whose lengths are within a factor of 2 share a table, which then needs little padding.
    groups = np.array([len(block.spectrum(FLOAT)).bit_length() for block in blocks])
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        table = BlockTable.of([blocks[row] for row in rows.tolist()], with_mass=with_mass)
        chosen, cells = np.nonzero(sizes[rows, None] <= grid.K)
        prices[rows[chosen], cells] = measure(grid.take(cells), table.take(chosen))
    return prices
