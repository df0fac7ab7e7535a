"""Where a layer's positions lie among the labelled ones."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from collapsetheory.measure._input import Grid, grid_of


class ClassTokens(NamedTuple):
    """How many tokens a model has put before and after those of its input. They have no label."""

    before: int = 0
    after: int = 0

    @classmethod
    def among(cls, pieces: Sequence[int], labelled: Grid) -> "ClassTokens":
        """Find them, given the lengths of the pieces that the model joined into a sequence."""
        if not pieces or sum(pieces) == math.prod(labelled):
            return cls()
        own = labelled[0] if len(labelled) == 1 else max(pieces)
        if pieces.count(own) != 1:
            return cls()
        place = pieces.index(own)
        return cls(sum(pieces[:place]), sum(pieces[place + 1 :]))


class Placement(NamedTuple):
    """How the positions of a layer, or of the model's scores, cover the labels of one batch.

    Attributes:
        positions: Their axes, with any class tokens.
        tokens: The positions that remain without those, as a slice of the first of the axes.
        grid: What those that remain form.
    """

    positions: Grid
    tokens: slice
    grid: Grid

    @classmethod
    def of(
        cls, positions: Grid, labelled: Grid, extra: ClassTokens, *, is_map: bool
    ) -> "Placement | None":
        """Return the placement, or None if these are not the labels' positions."""
        length = positions[0] - extra.before - extra.after
        grid = grid_of((length, *positions[1:]), labelled, is_map=is_map) if length > 0 else None
        if grid is None:
            return None
        return cls(positions, slice(extra.before, extra.before + length), grid)
