"""A collapsed network in the coordinates of `Reduced`."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory.theory.blocks import Factors


class Piece(NamedTuple):
    """One block of a direct sum.

    Attributes:
        classes: Those that it serves.
        widths: Its neurons in each layer, which follow those of the pieces before it.
        is_orthogonal: Whether it is DNC, with its i-th class on the i-th neuron of each layer.
    """

    classes: Annotated[IntArray, "class"]
    widths: tuple[int, ...]
    is_orthogonal: bool = False


class Network(NamedTuple):
    """The weights of a collapsed network, and where they came from.

    Attributes:
        factors: X, W1, ..., W_{L-1}, where X is M1 with column k times √ν_k.
        classifier: W_L.
        bias: A column, which is zero in a problem without one.
        pieces: The blocks of which it is the direct sum.
        origin: The construction that it started from.
        citation: Who derived that.
    """

    factors: Factors
    classifier: Annotated[FloatArray, "class", "neuron"]
    bias: Annotated[FloatArray, "class", "one"]
    pieces: tuple[Piece, ...]
    origin: str
    citation: str

    @classmethod
    def whole(
        cls, factors: Factors, classifier: FloatArray, bias: FloatArray, origin: str, citation: str
    ) -> "Network":
        """Return a network that is one piece."""
        piece = Piece(np.arange(len(classifier)), tuple(map(len, factors)))
        return cls(factors, classifier, bias, (piece,), origin, citation)

    def as_one_piece(self, factors: Factors) -> "Network":
        """Return the network with other factors, which need not be a direct sum."""
        return self.whole(factors, self.classifier, self.bias, self.origin, self.citation)

    @property
    def matrices(self) -> Factors:
        """X, W1, ..., WL."""
        return [*self.factors, self.classifier]

    @property
    def widths(self) -> tuple[int, ...]:
        """The number of neurons in each of the layers 1 to L."""
        return tuple(map(len, self.factors))

    def places(self) -> Iterator[tuple[Piece, list[tuple[slice, slice | IntArray]]]]:
        """Yield each piece, with its rows and columns in each factor."""
        firsts = np.zeros(len(self.factors), dtype=int)
        for piece in self.pieces:
            ends = firsts + piece.widths
            rows = [slice(first, end) for first, end in zip(firsts, ends, strict=True)]
            columns: list[slice | IntArray] = [piece.classes, *rows[:-1]]
            yield piece, list(zip(rows, columns, strict=True))
            firsts = ends
