"""Families of low-rank constructions, for L >= 2.

In each, the classes are symmetric points with Gram matrix G. Layers 2 to L-1 are a non-negative
matrix T of low rank, and layer L is ``sign * (G - threshold * J)``. All but `subsets` take:

- `threshold` and `sign` default to those of least cost index on a refined grid.
- `constant` lets T gain one constant neuron of the best size, where that helps.

A family with fewer classes than the problem has DNC beside it. From one with more, the last classes
are deleted, which needs its matrices.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from collapsetheory._core.checks import choice, number, whole
from collapsetheory._core.errors import InputError
from collapsetheory.theory import _schemes
from collapsetheory.theory._blocks import Block
from collapsetheory.theory._choice import better_form, construct
from collapsetheory.theory._construction import Construction
from collapsetheory.theory._dnc_srg import dnc_block
from collapsetheory.theory._family_blocks import best_setting, scheme_block, subsets_block
from collapsetheory.theory._problem import DUFM, MAX_K
from collapsetheory.theory._user import shrunk

if TYPE_CHECKING:
    import networkx as nx

    from collapsetheory.theory.symbolic import Rate

MAX_POLYGON = 20_000


def johnson(
    p: DUFM,
    r: int,
    k: int,
    *,
    threshold: float | None = None,
    sign: int | None = None,
    constant: bool = True,
) -> Construction:
    """Return the construction whose classes are the k-subsets of r points, for k <= r/2.

    T is their incidence matrix, of rank r, and G = T'T.

    Examples:
        >>> s = johnson(DUFM(L=3, K=35), 7, 3, threshold=1, sign=1, constant=False)
        >>> round(s.cost_index / 35, 6)
        0.833258
    """
    r = whole("r", r, 2, MAX_K)
    return _family(
        p, [_schemes.johnson(r, whole("k", k, 1, min(r // 2, 30)))], threshold, sign, constant
    )


def hamming(
    p: DUFM,
    d: int,
    q: int,
    *,
    threshold: float | None = None,
    sign: int | None = None,
    constant: bool = True,
) -> Construction:
    """Return the construction whose classes are the words of d letters from an alphabet of q.

    T has a row for each place and letter, and rank d(q-1) + 1. G = T'T counts agreeing places.

    Examples:
        >>> s = hamming(DUFM(L=3, K=27), 3, 3, threshold=1, sign=1, constant=False)
        >>> round(s.cost_index / 27, 6)
        0.885697
    """
    scheme = _schemes.hamming(whole("d", d, 1, 30), whole("q", q, 2, MAX_K))
    return _family(p, [scheme], threshold, sign, constant)


def polygon(
    p: DUFM, *, threshold: float | None = None, sign: int | None = None, constant: bool = True
) -> Construction:
    """Return the construction whose classes are the vertices of a regular polygon, of rank 3.

    G holds the cosines between the vertices, and T = G - min G.

    Examples:
        >>> polygon(DUFM(L=8, K=15)).ranks
        (3, 3, 3, 3, 3, 3, 3, 15)
    """
    scheme = _schemes.polygon(whole("K", p.K, 3, MAX_POLYGON))
    return _family(p, [scheme], threshold, sign, constant)


def strongly_regular(
    p: DUFM,
    graph: "nx.Graph",
    *,
    threshold: float | None = None,
    sign: int | None = None,
    constant: bool = True,
) -> Construction:
    """Return the construction whose classes are the vertices of a strongly regular graph.

    G holds the cosines between the vertices in the better of the graph's two eigenspaces, and
    T = G - min G.

    Examples:
        >>> import networkx as nx
        >>> strongly_regular(DUFM(L=4, K=10), nx.petersen_graph()).ranks
        (5, 5, 5, 10)
    """
    return _family(p, _schemes.strongly_regular(graph), threshold, sign, constant)


def subsets(p: DUFM, r: int, size: int | None = None) -> Construction:
    """Return SRG's hidden layers on r points, under one neuron for each subset of `size` points.

    A neuron is on for the edges inside its subset. The width is the number of subsets, and `size`
    defaults to half of r, rounded up. It is the best known construction at L = 3 and 4 for
    K = 15, 21, 28 and 36, and at K = 15 it beats DNC with two layers.

    Examples:
        >>> s = subsets(DUFM(L=4, K=15), 6)
        >>> round(s.cost_index / 15, 4), s.width
        (0.7404, 20)
    """
    r = whole("r", r, 4, 100)
    size = (r + 1) // 2 if size is None else whole("size", size, 2, r - 2)
    block = subsets_block(whole("L", p.L, 2), r, size)
    return construct(p, block.name, _fitted(block, p.K))


def rate(family: str, size: int, constant: bool = True) -> "Rate":
    """Derive the large-K rate of Johnson(r, `size`) in r, or of Hamming(`size`, q) in q, at L >= 3.

    The threshold is 1.

    Examples:
        >>> from collapsetheory.theory.symbolic import L
        >>> [rate("johnson", k).exponent.subs(L, 3) for k in (2, 3)]
        [-1/8, -1/6]
    """
    from collapsetheory.theory import symbolic

    algebras = {"johnson": _schemes.johnson_algebra, "hamming": _schemes.hamming_algebra}
    algebra = algebras[choice("family", family, algebras)](symbolic.r, whole("size", size, 2, 8))
    return symbolic.scheme_rate(algebra, size - 1, constant)


def _family(
    p: DUFM, schemes: Sequence[_schemes.Scheme], threshold: Any, sign: Any, constant: bool
) -> Construction:
    whole("L", p.L, 2)
    signs = (1, -1) if choice("sign", sign, (1, -1, None)) is None else (int(sign),)
    if threshold is not None:
        threshold = number("threshold", threshold)
        spans = [(scheme.levels[-1], scheme.levels[0]) for scheme in schemes]
        schemes = [s for s in schemes if s.levels[-1] < threshold < s.levels[0]]
        if not schemes:
            raise InputError(f"threshold must lie strictly inside {max(spans)}, got {threshold}")
    settings = [best_setting(s, p.L == 2, threshold, signs, constant) for s in schemes]
    blocks = [scheme_block(p.L, *pair) for pair in zip(schemes, settings, strict=True)]
    return better_form(p, blocks[0].name, *(_fitted(block, p.K) for block in blocks))


def _fitted(block: Block, K: int) -> list[Block]:
    if block.K > K:
        return [shrunk(block, range(K, block.K))]
    return [block, *([dnc_block(block.L, K - block.K)] if block.K < K else [])]
