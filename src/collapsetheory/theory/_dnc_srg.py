"""Deep neural collapse, and the strongly regular graph solution."""

from typing import NamedTuple

import numpy as np

from collapsetheory._core.errors import InputError
from collapsetheory.theory import _citations, _shapes
from collapsetheory.theory._arithmetic import Arithmetic, Number
from collapsetheory.theory._blocks import Block, Pairs, Pattern, Shape
from collapsetheory.theory._choice import better_form, construct
from collapsetheory.theory._construction import Construction
from collapsetheory.theory._optima import orthogonal_source, simplex
from collapsetheory.theory._problem import DUFM
from collapsetheory.theory._solution import Solution
from collapsetheory.theory.graphs import incidence


def dnc(p: DUFM) -> Solution:
    r"""Return deep neural collapse: orthogonal class means of equal length in every layer.

    Its loss is $\min_{u \ge 0} \frac{1}{2(1+u)} + \frac{L}{2}(K\bar\lambda)^{(L+1)/L} u^{1/L}$.
    Under cross-entropy the logits are a simplex, and so are the class means if no ReLU or
    constraint keeps them non-negative.

    Examples:
        >>> round(dnc(DUFM(L=4, K=10, n=50, weight_decay=0.004)).loss, 12)
        0.214623323978
    """
    linear = p.L == 1 or p.activation == "linear"
    if p.loss == "cross-entropy" and linear and not p.nonnegative:
        p.require("DNC", "loss", "activation", "width")
        return simplex(p)
    allowed = ("activation", "nonnegative") if p.loss == "squared" else ("nonnegative",)
    solution = construct(p, "DNC", [dnc_block(p.L, p.K)], allowed=allowed)
    if linear:
        solution.citation = orthogonal_source(p)
    return solution


def srg(p: DUFM) -> Construction:
    r"""Return the strongly regular graph solution, for L >= 2 and K >= 4.

    For $K = r(r-1)/2$ the classes are the edges of the complete graph on r vertices. The hidden
    layers are its incidence matrix, of rank r, and the last ReLU turns that into the Kneser graph,
    of rank K. For other K it is the better of two: the largest such block beside DNC on the other
    classes, and the next such block with its surplus classes deleted.

    Examples:
        >>> s = srg(DUFM(L=4, K=10, n=50, weight_decay=0.004))
        >>> round(s.loss, 12), s.ranks
        (0.174826022672, (5, 5, 5, 10))
    """
    return better_form(p, "SRG", *srg_candidates(p.L, p.K))


class Neighbours(NamedTuple):
    """The triangular numbers on both sides of K."""

    r: Number  # the largest with r(r-1)/2 <= K
    rest: Number  # K - r(r-1)/2
    surplus: Number  # (r+1)r/2 - K


def neighbours(K: Number) -> Neighbours:
    r = (1 + np.sqrt(8 * K + 1).astype(np.int64)) // 2
    rest = K - r * (r - 1) // 2
    return Neighbours(r, rest, r - rest)


def check_srg(L: int, K: int) -> None:
    if L < 2 or K < 4:
        raise InputError(f"SRG needs L >= 2 and K >= 4, got L={L} and K={K}")


def srg_candidates(L: int, K: int) -> list[list[Block]]:
    """Return the one or two direct sums of which SRG is the better."""
    check_srg(L, K)
    r, rest, surplus = map(int, neighbours(K))
    candidates: list[list[Block]] = []
    if r >= 4:
        candidates.append([srg_block(L, r), *([dnc_block(L, rest)] if rest else [])])
    if rest:
        candidates.append([srg_block(L, r + 1, surplus)])
    return candidates


class Identity(Pattern):
    """DNC, whose matrices need no decomposition."""

    def cost_index(self, m: Arithmetic) -> Number:
        return m.number(self.K)

    def factors(self) -> list[np.ndarray]:
        return [np.eye(self.K)] * self.L

    def classifier(self, means: np.ndarray, u: float) -> np.ndarray:
        return means * (u / (1 + u))


def dnc_block(L: int, K: int) -> Pattern:
    return Identity(
        L,
        K,
        f"DNC({K})",
        (K, K),
        lambda m: _shapes.dnc_shape(m.number(K)),
        lambda: (np.eye(K),) * 2,
        _citations.TIRER_BRUNA if L == 1 else _citations.LOW_RANK_PAPER,
    )


class Lost(Identity):
    """Classes that get no neuron."""

    @property
    def widths(self) -> tuple[int, ...]:
        return (0,) * self.L

    def spectrum(self, m: Arithmetic) -> Pairs:
        return [(m.number(0), self.K)]


def lost_block(L: int, K: int) -> Block:
    dnc = dnc_block(L, K)
    return Lost(L, K, f"zero({K})", dnc.rows, dnc.shape, dnc.matrices)


def srg_block(L: int, r: int, deleted: int = 0) -> Pattern:
    """Return SRG on r vertices, without `deleted` of the edges at vertex 0."""
    full = r * (r - 1) // 2

    def shape(m: Arithmetic) -> Shape:
        if not deleted:
            return _shapes.srg_shape(m.number(r))
        form = _shapes.deleted_octahedron_shape if r == 4 else _shapes.deleted_srg_shape
        return form(m, m.number(r), m.number(deleted))

    def matrices() -> tuple[np.ndarray, np.ndarray]:
        B = incidence(r)
        A = 1 - B.T @ B[:, deleted:]
        return B[:, deleted:], A[A.max(1) > 0]

    name = f"SRG({r}) less {deleted}" if deleted else f"SRG({r})"
    citation = _citations.LOW_RANK_PAPER
    if deleted or L == 2:
        citation = _citations.derived_from(citation)
    rows = r, full - deleted * (r == 4)
    return Pattern(L, full - deleted, name, rows, shape, matrices, citation)
