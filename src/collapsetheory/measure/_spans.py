"""Cutting work into pieces, so that no temporary array grows with the whole input."""

import math
from itertools import pairwise

CACHED_VALUES = 2**16  # so many float64 values stay in a core's cache while they are worked on
_TILE_VALUES = 2**19  # 4 MiB, which is enough for a matrix product to run at full speed
_FEWEST_TILE_ROWS = 64
TILE_SIDE = 512  # of a square tile of a product, which runs at full speed and stays in the cache


def spans(count: int, most: int) -> list[slice]:
    """Cut range(count) into nearly equal slices, each of at most `most` items and at least one.

    Examples:
        >>> spans(5, 3)
        [slice(0, 2, None), slice(2, 5, None)]
    """
    if count == 0:
        return []
    pieces = math.ceil(count / max(most, 1))
    edges = [count * piece // pieces for piece in range(pieces + 1)]
    return [slice(start, stop) for start, stop in pairwise(edges)]


def tile_rows(columns: int) -> int:
    """How many rows of a product with so many columns to compute at a time."""
    return max(_TILE_VALUES // columns, _FEWEST_TILE_ROWS)
