"""The plain networks that low-rank residual solutions are built on."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from collapsetheory.theory.arithmetic import FLOAT, Arithmetic, Number
from collapsetheory.theory.blocks import (
    Block,
    ClosedForm,
    Factors,
    Witness,
    directions,
    singular_values,
)


class Core(NamedTuple):
    """A direct sum of plain blocks, of any one depth from 2.

    Attributes:
        blocks: The blocks.
        ranks: That of each block's M1, where that is non-negative and the depth is 2. Other cores
            cannot be amplified, and have none.
    """

    blocks: Sequence[Block]
    ranks: Sequence[int] = ()

    @property
    def widths(self) -> list[int]:
        """The neurons in each of its layers."""
        return [sum(layer) for layer in zip(*(block.widths for block in self.blocks), strict=True)]


def last_two_layers(blocks: Sequence[Block]) -> Core:
    """Return the core whose M1 is the last hidden layer of some blocks, of depth 3 or more.

    Examples:
        >>> from collapsetheory.theory.families import SRG
        >>> core = last_two_layers([SRG(5).block(4)])
        >>> core.widths, core.ranks
        ([5, 10], (5,))
    """
    shortened, ranks = zip(*map(_shortened, blocks), strict=True)
    return Core(shortened, ranks)


def _shortened(block: Block) -> tuple[Block, int]:
    if isinstance(block, ClosedForm):
        rank = round(float(block.pattern.float_shape.rank))
        return _FromHidden(2, block.pattern, block.citation), rank
    hidden, *_, last = factors = block.factors()
    for W in factors[1:-1]:
        hidden = np.maximum(W @ hidden, 0)
    return Witness([hidden, last], block.name, block.citation), len(singular_values(hidden))


class _FromHidden(ClosedForm):
    """A pattern in two layers, with M1 = T. The cheapest M1 would have negative entries."""

    @cached_property
    def widths(self) -> tuple[int, ...]:
        return self.pattern.rows

    def factors(self) -> Factors:
        hidden, last = self.pattern.matrices()
        left, values, right = directions(hidden)
        return [hidden, (last @ right.T / values) @ left.T]

    def factor_norms(self) -> list[float]:
        return [float(norm) for norm in self._norms(FLOAT)]

    def cost(self, arithmetic: Arithmetic) -> Number:
        of_hidden, of_exit = self._norms(arithmetic)
        return of_hidden * of_exit

    def log_cost(self, arithmetic: Arithmetic) -> Number:
        return arithmetic.log(self.cost(arithmetic))

    def _norms(self, arithmetic: Arithmetic) -> tuple[Number, Number]:
        shape = self._shape(arithmetic)
        return sum(count * square for square, count in shape.hidden), shape.exit
