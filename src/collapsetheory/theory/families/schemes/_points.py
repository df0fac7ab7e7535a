"""A scheme's points, before a last layer is chosen for them."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, ClassVar, NamedTuple

from collapsetheory._core.arrays import FloatArray
from collapsetheory.theory.arithmetic import FLOAT, Arithmetic
from collapsetheory.theory.blocks import Arrangement, Means
from collapsetheory.theory.families.schemes._algebra import Algebra


class SchemeMatrices(NamedTuple):
    """The hidden layer T and the Gram matrix G."""

    hidden: Means
    gram: Annotated[FloatArray, "class", "class"]

    @classmethod
    def of_cosines(cls, cosines: FloatArray) -> "SchemeMatrices":
        """For centred points, T is G raised until it is non-negative."""
        return cls(cosines - cosines.min(), cosines)


class SchemePoints(Arrangement):
    """Points whose Gram matrix G has closed-form eigenvalues, however it is thresholded.

    Attributes:
        is_integral: Whether its algebra holds Python integers in every arithmetic. It is then
            computed without rounding.
    """

    is_integral: ClassVar[bool] = False

    @property
    @abstractmethod
    def hidden_rows(self) -> int:
        """The number of rows of T."""

    @property
    @abstractmethod
    def levels(self) -> Sequence[float]:
        """The distinct entries of G, falling."""

    @abstractmethod
    def algebra(self, arithmetic: Arithmetic) -> Algebra:
        """Return the eigenvalues."""

    @abstractmethod
    def matrices(self) -> SchemeMatrices:
        """Build T and G."""

    @cached_property
    def float_algebra(self) -> Algebra:
        """The eigenvalues in floats, or in integers if they are such."""
        return self.algebra(FLOAT)

    def levels_above(self, threshold: float) -> int:
        """Return how many of G's values a threshold leaves positive."""
        return sum(1 for level in self.levels if level > threshold)
