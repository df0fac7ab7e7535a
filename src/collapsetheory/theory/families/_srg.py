"""The strongly regular graph solution, whose classes are the edges of a complete graph."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from collapsetheory._core.arrays import IntArray
from collapsetheory._core.errors import InputError
from collapsetheory.theory._citations import LOW_RANK_PAPER, derived_from
from collapsetheory.theory.arithmetic import Arithmetic, Number, one_like
from collapsetheory.theory.blocks import Block, ClosedForm, Orbits, PatternMatrices, Shape
from collapsetheory.theory.classifiers import cut_kneser_kinds, cut_kneser_orbits
from collapsetheory.theory.families._cut_graph import CutGraph
from collapsetheory.theory.families._family import Family, ShapedFamily
from collapsetheory.theory.families._resizing import resized
from collapsetheory.theory.graphs import incidence, kneser_spectrum, triangular_spectrum
from collapsetheory.theory.model import DUFM, Construction, Solution, better_form, check_problem
from collapsetheory.theory.uneven import (
    Network,
    Reduced,
    Refitted,
    UnusedBiases,
    best_placed,
    is_uneven,
    kept_counts,
    refitted,
    without_bias,
    without_hidden_bias,
)

if TYPE_CHECKING:
    from collapsetheory.theory.formulas import Rate

_FEWEST_POINTS = 4  # with fewer, the last ReLU leaves nothing
_FEWEST_CLASSES = 4  # with fewer, deleting classes does too
_REFITTED = 2  # the most promising placings that are refitted to the end


def srg(p: DUFM) -> Solution:
    r"""Return the strongly regular graph solution, for L >= 2 and K >= 4.

    For $K = r(r-1)/2$ the classes are the edges of the complete graph on r vertices. The hidden
    layers are its incidence matrix, of rank r, and the last ReLU turns that into the Kneser graph,
    of rank K. For other K it is the better of two: the largest such block beside DNC on the other
    classes, and the next such block with its surplus classes deleted.

    With a last bias or unequal classes, each size of class has its own length and the last layer
    is refitted, numerically. The smallest classes may be left out, and a few orders of the others
    on the edges are tried. Hidden biases are left at zero, so better solutions may exist.

    Examples:
        >>> s = srg(DUFM(L=4, K=10, n=50, weight_decay=0.004))
        >>> round(s.loss, 12), s.ranks
        (0.174826022672, (5, 5, 5, 10))
    """
    check_problem(p)
    if p.architecture.has_hidden_bias:
        return UnusedBiases(p, srg(without_hidden_bias(p)))
    if not is_uneven(p):
        return better_form(p, "SRG", *SRG.forms(p.L, p.K))
    p.require("SRG", "loss", "bias", "n", "width")
    return Refitted(Reduced(p), _refitted_network(p))


@lru_cache(maxsize=2)  # `best_known` asks again, with the bias and without
def _refitted_network(p: DUFM) -> Network:
    """The best of the forms on each count of largest classes, and of the one without the bias."""
    reduced = Reduced(p)
    srg(reduced.plain(p.K))  # which refuses too few layers, classes or neurons
    starts = best_placed(reduced, _each_form, kept_counts(reduced, _FEWEST_CLASSES))[:_REFITTED]
    if p.bias and not p.is_balanced:
        starts = [*starts[:1], _refitted_network(without_bias(p))]
    starts.append(reduced.zero()._replace(origin="SRG", citation=SRG.citation))
    ends = [refitted(reduced, start, reduced.evaluations(start)) for start in starts]
    return min(ends, key=reduced.loss)


def _each_form(p: DUFM) -> list[Construction]:
    forms = (Construction(p, blocks) for blocks in SRG.forms(p.L, p.K))
    return [form for form in forms if p.allows_width(form.width)]


@dataclass(frozen=True)
class SRG(ShapedFamily):
    """T is the incidence matrix B of the complete graph on r points, and A = J - BᵀB.

    BᵀB - 2I is the triangular graph, and ReLU(A) is the Kneser graph. At L >= 3, κ^(L+1) grows as
    K^((L+5)/2).

    Attributes:
        r: The number of points.
        deleted: How many of the edges at one point are no classes, from 0 to r - 2.
    """

    r: int
    deleted: int = 0

    family = "srg"
    citation = LOW_RANK_PAPER

    @property
    def name(self) -> str:
        return f"SRG({self.r}) less {self.deleted}" if self.deleted else f"SRG({self.r})"

    @property
    def K(self) -> int:
        return math.comb(self.r, 2) - self.deleted

    @property
    def rows(self) -> tuple[int, int]:
        """A neuron fires for the edges disjoint from its own. At r = 4 there is only one."""
        return self.r, self.K if self.r == _FEWEST_POINTS else math.comb(self.r, 2)

    def shape(self, arithmetic: Arithmetic) -> Shape:
        r, deleted = arithmetic.number(self.r), arithmetic.number(self.deleted)
        if not self.deleted:
            return self.general_shape(r)
        if self.r == _FEWEST_POINTS:
            return self.deleted_octahedron_shape(arithmetic, r, deleted)
        return self.deleted_shape(arithmetic, r, deleted)

    def matrices(self) -> PatternMatrices:
        B = incidence(self.r)
        kept = B[:, self.deleted :]  # the first r - 1 edges are those at point 0
        last = 1 - B.T @ kept
        return PatternMatrices(kept, last[last.max(axis=1) > 0])

    def orbits(self, arithmetic: Arithmetic) -> Orbits:
        if self.deleted:
            return cut_kneser_orbits(arithmetic, self.r, self.deleted)
        return self.pair_orbits(arithmetic, arithmetic.number(self.r), self.shape(arithmetic))

    def pair_kinds(self) -> IntArray:
        if self.deleted:
            return cut_kneser_kinds(self.r, self.deleted)
        B = incidence(self.r)
        return (2 - B.T @ B).astype(int)

    @staticmethod
    def pair_orbits(arithmetic: Arithmetic, r: Number, shape: Shape) -> Orbits:
        """Return the orbits of a shape on all pairs, which are equal, meet or are disjoint."""
        spectra = zip(triangular_spectrum(r), kneser_spectrum(r), strict=True)
        eigenvalues = [[one_like(r), meeting, disjoint] for (meeting, _), (disjoint, _) in spectra]
        return Orbits.of_scheme(arithmetic, eigenvalues, shape.after)

    def block(self, L: int) -> Block:
        """The form without a hidden layer and the rule for deleting classes are ours."""
        is_ours = self.deleted > 0 or L == 2
        return ClosedForm(L, self, derived_from(self.citation) if is_ours else self.citation)

    @classmethod
    def members(cls, K: int) -> Iterable[Family]:
        return [cls.with_classes(classes) for classes in range(_FEWEST_CLASSES, K + 1)]

    @classmethod
    def largest(cls, K: int, count: int) -> list[list[Family]]:
        """Only two are worth trying: the last without deletions, and that of exactly K classes."""
        return [[*cls._nearest(K)[-count:]]] if K >= _FEWEST_CLASSES else []

    @classmethod
    def with_classes(cls, K: int) -> "SRG":
        """Return the member of exactly K classes."""
        r = _most_points(K)
        return cls(r) if math.comb(r, 2) == K else cls(r + 1, math.comb(r + 1, 2) - K)

    @classmethod
    def forms(cls, L: int, K: int) -> list[list[Block]]:
        """Return the one or two direct sums of K classes of which `srg` is the better."""
        cls.check_sizes(L, K)
        return [resized(member.block(L), K) for member in cls._nearest(K)]

    @staticmethod
    def check_sizes(L: int, K: int) -> None:
        """Raise unless SRG exists for this depth and number of classes."""
        if L < 2 or K < _FEWEST_CLASSES:
            raise InputError(f"SRG needs L >= 2 and K >= {_FEWEST_CLASSES}, got L={L} and K={K}")

    @classmethod
    def _nearest(cls, K: int) -> list["SRG"]:
        whole_graph, exact = cls(_most_points(K)), cls.with_classes(K)
        if whole_graph == exact or whole_graph.r < _FEWEST_POINTS:
            return [exact]
        return [whole_graph, exact]

    @classmethod
    def general_rate(cls) -> "Rate":
        """Derive the large-K rate of the members without deletions."""
        from collapsetheory.theory.formulas import r, rate  # loads sympy

        return rate(cls.general_shape(r), r * (r - 1) / 2)

    @staticmethod
    def general_shape(r: Number) -> Shape:
        """Return the shape without deletions. r is a number, an array or a symbol."""
        K = r * (r - 1) / 2
        (degree, one), (second, many), _ = triangular_spectrum(r)
        on_constants, on_points = degree + 2, second + 2  # the non-zero eigenvalues of BᵀB
        after = [(value * value, count) for value, count in kneser_spectrum(r)]
        return Shape(
            hidden=[(on_constants, one), (on_points, many)],
            before=[((K - on_constants) ** 2, one), (on_points**2, many)],
            after=after,
            exit=K * r / 4,
            mass=K / after[0][0],
        )

    @staticmethod
    def deleted_shape(arithmetic: Arithmetic, r: Number, deleted: Number) -> Shape:
        """Return the shape with deletions, for r >= 5.

        Each layer's Gram matrix is Bᵀ(αI + βJ)B for some α and β, and the last ReLU adds I.
        """
        edges, one = r * (r - 1) / 2, one_like(r)
        graph = CutGraph(r, deleted)
        alpha, beta = r - 4, (r - 4) * (r - 5) / 8
        raised = [(1 + value, count) for value, count in graph.spectrum(arithmetic, alpha, beta)]
        return Shape(
            hidden=graph.spectrum(arithmetic, one, 0 * one),
            before=graph.spectrum(arithmetic, r - 2, edges / 4 - r + 2),
            after=[*raised, (one, edges - deleted - r)],
            exit=edges * r / 4,
            mass=graph.mass(alpha, beta),
        )

    @staticmethod
    def deleted_octahedron_shape(arithmetic: Arithmetic, r: Number, deleted: Number) -> Shape:
        """Return the same at r = 4, where dead neurons are dropped and ReLU(A) is a permutation."""
        K, one = 6 - deleted, one_like(r)
        return Shape(
            hidden=CutGraph(r, deleted).spectrum(arithmetic, one, 0 * one),
            before=[(4 * one, 3 - deleted), (one, deleted)],
            after=[(one, K)],
            exit=K,
            mass=K,
        )


def _most_points(K: int) -> int:
    """The largest r with r(r-1)/2 <= K."""
    return (1 + math.isqrt(8 * K + 1)) // 2
