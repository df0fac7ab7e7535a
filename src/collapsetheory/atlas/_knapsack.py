"""Choosing the blocks of a direct sum. Their prices add, so it is a knapsack problem."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.atlas._prices import Prices
from collapsetheory.theory.blocks import Block
from collapsetheory.theory.families import DNC, LostClasses

_HANDICAP = 3e-14  # relative; just above the rounding of a price


def handicapped(prices: Prices) -> Prices:
    """Raise later blocks' prices by a hair, so that the earlier block wins an exact tie."""
    positions = np.arange(1, len(prices) + 1)
    raised: Prices = prices * (1 + _HANDICAP * np.log2(positions))[:, None]
    return raised


def cheapest_sums(
    blocks: Sequence[Block], prices: Prices, classes: Sequence[int]
) -> list[list[int]]:
    """Return the positions of the blocks of each problem's cheapest sum. A block may repeat.

    Args:
        blocks: The catalogue, with a block of one class among it.
        prices: Of each block in each problem.
        classes: How many each problem's sum must have.
    """
    sizes = np.array([block.K for block in blocks])
    prices = handicapped(prices)
    # For each count of classes and each problem: the least total, and the last block of its sum.
    totals = np.zeros((max(classes) + 1, len(classes)))
    last = np.zeros(totals.shape, dtype=int)
    for count in range(1, len(totals)):
        fitting = np.flatnonzero(sizes <= count)
        options = totals[count - sizes[fitting]] + prices[fitting]
        totals[count] = options.min(axis=0)
        last[count] = fitting[options.argmin(axis=0)]

    sums = []
    for problem, left in enumerate(classes):
        positions = []
        while left:
            positions.append(int(last[left, problem]))
            left -= blocks[positions[-1]].K
        sums.append(positions)
    return sums


def cheapest_within_width(
    blocks: Sequence[Block], prices: Annotated[FloatArray, "block", "one"], K: int, width: int
) -> list[int]:
    """Do the same for one problem, in which the blocks' widths may add up to `width` at most."""
    sizes = np.array([block.K for block in blocks])
    widths = np.array([max(block.widths) for block in blocks])
    prices = handicapped(prices)
    # For each count of classes and each width allowed: the least total, and its last block.
    totals = np.zeros((K + 1, width + 1))
    last = np.zeros(totals.shape, dtype=int)
    width_left = np.arange(width + 1) - widths[:, None]
    for count in range(1, K + 1):
        classes_left = (count - sizes)[:, None]
        options = totals[np.maximum(classes_left, 0), np.maximum(width_left, 0)] + prices
        options[(classes_left < 0) | (width_left < 0)] = np.inf
        totals[count] = options.min(axis=0)
        last[count] = options.argmin(axis=0)

    positions = []
    while K:
        positions.append(int(last[K, width]))
        K -= sizes[positions[-1]]
        width -= widths[positions[-1]]
    return positions


def merged(blocks: Sequence[Block]) -> list[Block]:
    """Put the largest blocks first, and join all DNC classes, and all lost ones, at the end."""
    L = blocks[0].L
    ordered = sorted((block for block in blocks if not block.is_filler), key=lambda b: -b.K)
    filled = sum(block.K for block in blocks if block.is_filler)
    lost = sum(block.K for block in blocks if isinstance(block, LostClasses))
    if filled > lost:
        ordered.append(DNC(filled - lost).block(L))
    if lost:
        ordered.append(LostClasses(L, lost))
    return ordered
