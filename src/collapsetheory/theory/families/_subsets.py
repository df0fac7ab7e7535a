"""SRG's hidden layers under a wider last layer."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from collapsetheory._core.checks import whole
from collapsetheory.theory.arithmetic import Arithmetic
from collapsetheory.theory.blocks import PatternMatrices, Shape
from collapsetheory.theory.families._family import Family, ShapedFamily
from collapsetheory.theory.families._resizing import resized
from collapsetheory.theory.families._srg import SRG
from collapsetheory.theory.graphs import incidence
from collapsetheory.theory.model import DUFM, Construction, construct

_MOST_POINTS = 100
# For `best_known`. Below 6 points it is no better than SRG. At 14 it is 3,432 neurons wide, and
# that doubles with each point.
_OFFERED_POINTS = range(6, 15)


def subsets(p: DUFM, r: int, size: int | None = None) -> Construction:
    """Return SRG's hidden layers on r points, under one neuron for each subset of `size` points.

    A neuron is on for the edges inside its subset. The width is the number of subsets, and `size`
    defaults to half of r, rounded up. It is the best known construction at L = 3 and 4 for
    K = 15, 21, 28 and 36. At K = 15 it beats DNC with two layers, from width 20 on.

    Examples:
        >>> s = subsets(DUFM(L=4, K=15), 6)
        >>> round(s.cost_index / 15, 4), s.width
        (0.7404, 20)
    """
    r = whole("r", r, 4, _MOST_POINTS)
    size = (r + 1) // 2 if size is None else whole("size", size, 2, r - 2)
    block = Subsets(r, size).block(whole("L", p.L, Subsets.least_depth))
    return construct(p, block.name, resized(block, p.K))


@dataclass(frozen=True)
class Subsets(ShapedFamily):
    """The classes are the pairs from r points, and the last neurons the subsets of `size` points.

    A neuron counts the ends of a pair that lie in its subset, less 1. After the ReLU that is the
    inclusion matrix of pairs in subsets, whose singular values are products of binomials. With
    subsets of half the points, κ^(L+1) grows as K^((L+3)/2).
    """

    r: int
    size: int

    family = "subsets"

    @property
    def name(self) -> str:
        return f"subsets({self.r},{self.size})"

    @property
    def K(self) -> int:
        return math.comb(self.r, 2)

    @property
    def rows(self) -> tuple[int, int]:
        return self.r, math.comb(self.r, self.size)

    def shape(self, arithmetic: Arithmetic) -> Shape:
        r, size, K = self.r, self.size, self.K
        hidden = SRG.general_shape(arithmetic.number(r)).hidden
        (on_constants, one), (on_points, many) = hidden

        mean_entry = Fraction(2 * size - r, r)  # of A
        offset = arithmetic.number(mean_entry**2 * math.comb(r, size) * K)
        separating = math.comb(r - 2, size - 1)  # the subsets that hold one point and not another
        after = []
        for level, count in enumerate((1, r - 1, K - r)):
            square = math.comb(size - level, 2 - level) * math.comb(r - 2 - level, size - 2)
            after.append((arithmetic.number(square), count))
        return Shape(
            hidden=hidden,
            before=[(offset, one), (separating * on_points, many)],
            after=after,
            exit=offset / on_constants + many * separating,
            mass=K / after[0][0],
        )

    def matrices(self) -> PatternMatrices:
        B = incidence(self.r)
        return PatternMatrices(B, incidence(self.r, self.size).T @ B - 1)

    @classmethod
    def members(cls, K: int) -> Iterable[Family]:
        return cls.largest(K, count=len(_OFFERED_POINTS))[0]

    @classmethod
    def largest(cls, K: int, count: int) -> list[list[Family]]:
        """For each of the largest r, take the sizes within 1 of half the points."""
        points = [r for r in _OFFERED_POINTS if math.comb(r, 2) <= K][-count:]
        sizes = [(r, size) for r in points for size in range(3, r - 2) if abs(size - r / 2) <= 1]
        return [[cls(r, size) for r, size in sizes]]
