"""The eigenvalues of a scheme's matrices, and the shape of a network that follows from them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from collapsetheory.theory.arithmetic import Arithmetic, Number
from collapsetheory.theory.blocks import Shape

NumberArray: TypeAlias = NDArray[np.object_]  # of the numbers of any arithmetic, floats included


class FirstTwo(NamedTuple):
    """The eigenvalues of a matrix with G's row space, which is zero on all later eigenspaces."""

    constant: Number  # on eigenspace 0, the constant vectors
    embedding: Number  # on eigenspace 1, in which the centred points lie


class Truncation(NamedTuple):
    """The eigenvalues, on each eigenspace, of two matrices kept only where G is highest."""

    gram: NumberArray  # of G
    ones: NumberArray  # of J


@dataclass(frozen=True, eq=False)
class Algebra(ABC):
    """A scheme's eigenvalues, in one arithmetic.

    Attributes:
        K: The number of points.
        multiplicities: The dimension of each eigenspace.
        gram: The eigenvalues of G.
        hidden: Those of TᵀT.
    """

    K: Number
    multiplicities: Sequence[Number]
    gram: FirstTwo
    hidden: FirstTwo

    @abstractmethod
    def truncated(self, levels: int) -> Truncation:
        """Return the eigenvalues of G and J, cut to the entries at G's `levels` highest values."""

    def offset(self, threshold: Number) -> Number:
        """Return the eigenvalue of G - cJ on the constants."""
        return self.gram.constant - threshold * self.K

    def rectified(self, levels: int, threshold: Number, sign: int) -> list[Number]:
        """Return the eigenvalues of ReLU(sign (G - cJ)), where `levels` values of G are above c."""
        gram, ones = self.truncated(levels)
        values = list(gram - ones * threshold)
        if sign < 0:  # ReLU(-A) = ReLU(A) - A
            values[0] -= self.offset(threshold)
            values[1] -= self.gram.embedding
        return values

    def best_lift(self, arithmetic: Arithmetic, offset: Number) -> Number:
        """Return the eigenvalue of TᵀT on the constants that makes the cost least.

        A constant neuron raises that eigenvalue. It adds to the nuclear norm of T, and lets smaller
        weights supply the last layer's offset.
        """
        spread = arithmetic.sqrt(arithmetic.number(self.hidden.embedding))
        ratio = offset**2 * spread**3 / arithmetic.number(self.gram.embedding) ** 2
        return ratio ** (arithmetic.number(2) / 3)

    def shape(
        self, arithmetic: Arithmetic, offset: Number, lift: Number, rectified: Sequence[Number]
    ) -> Shape:
        """Return the network's shape.

        Args:
            arithmetic: That of the other arguments.
            offset: The eigenvalue of G - cJ on the constants.
            lift: That of TᵀT.
            rectified: The eigenvalues of the last ReLU, on the first few or on all eigenspaces.
        """
        one, many = self.multiplicities[:2]
        gram = arithmetic.number(self.gram.embedding)
        hidden = arithmetic.number(self.hidden.embedding)
        squares = [value * value for value in rectified]
        return Shape(
            hidden=[(lift, one), (hidden, many)],
            before=[(offset**2, one), (gram**2, many)],
            after=list(zip(squares, self.multiplicities, strict=False)),
            exit=offset**2 / lift + many * gram**2 / hidden,
            mass=self.K / squares[0],
        )


@dataclass(frozen=True, eq=False)
class TableAlgebra(Algebra):
    """An algebra with few relations, whose truncations are all stored: one in each column."""

    running: Truncation

    @classmethod
    def of(
        cls,
        levels: Sequence[Number],
        eigenvalues: Sequence[Sequence[Number]],
        multiplicities: Sequence[Number],
    ) -> "TableAlgebra":
        """Return the algebra of G = TᵀT.

        Args:
            levels: The entry of G for each relation, falling.
            eigenvalues: Those of each relation's 0/1 matrix (columns) on each eigenspace (rows).
            multiplicities: The dimension of each eigenspace.
        """
        table = np.array(eigenvalues, dtype=object)
        weighted = table * np.array(levels, dtype=object)
        running = Truncation(gram=weighted.cumsum(axis=1), ones=table.cumsum(axis=1))
        gram = FirstTwo(*running.gram[:2, -1])
        return cls(sum(multiplicities), multiplicities, gram=gram, hidden=gram, running=running)

    def truncated(self, levels: int) -> Truncation:
        return Truncation(self.running.gram[:, levels - 1], self.running.ones[:, levels - 1])
