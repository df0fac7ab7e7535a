"""The triangular and Kneser graphs, whose vertices are the pairs from r points.

The closed forms take an integer r, a numpy array or a sympy symbol. A spectrum is a list of pairs
(eigenvalue, multiplicity), with the degree first.
"""

import math
from itertools import combinations
from typing import TYPE_CHECKING, Annotated, NamedTuple

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory.theory.arithmetic import Number, one_like

if TYPE_CHECKING:
    import networkx as nx

MAX_R = 100  # for a networkx graph; the Kneser graph then has 12 million edges
_MOST_ENTRIES = 2 * 10**8  # of an incidence matrix, which is 1.6 GB


class Parameters(NamedTuple):
    """The parameters of a strongly regular graph.

    Attributes:
        vertices: How many it has.
        degree: The number of neighbours of each.
        adjacent: The number of common neighbours of two adjacent vertices.
        apart: That of two other vertices.
    """

    vertices: Number
    degree: Number
    adjacent: Number
    apart: Number


def triangular_graph(r: int) -> "nx.Graph":
    """Return T(r), in which two pairs are adjacent if they share a point.

    Examples:
        >>> triangular_graph(4).number_of_edges()  # the octahedron
        12
    """
    return _pair_graph(r, shared=1)


def kneser_graph(r: int) -> "nx.Graph":
    """Return K(r, 2), in which two pairs are adjacent if they are disjoint.

    Examples:
        >>> kneser_graph(5).number_of_edges()  # the Petersen graph
        15
    """
    return _pair_graph(r, shared=0)


def triangular_parameters(r: Number) -> Parameters:
    """Return the parameters of T(r), for r >= 4.

    Examples:
        >>> triangular_parameters(5)
        Parameters(vertices=10, degree=6, adjacent=3, apart=4)
    """
    _check_points(r)
    return Parameters(vertices=pairs_from(r), degree=2 * (r - 2), adjacent=r - 2, apart=4)


def kneser_parameters(r: Number) -> Parameters:
    """Return the parameters of K(r, 2), for r >= 4.

    Examples:
        >>> kneser_parameters(5)
        Parameters(vertices=10, degree=3, adjacent=0, apart=1)
    """
    _check_points(r)
    return Parameters(
        vertices=pairs_from(r),
        degree=pairs_from(r - 2),
        adjacent=pairs_from(r - 4),
        apart=pairs_from(r - 3),
    )


def triangular_spectrum(r: Number) -> list[tuple[Number, Number]]:
    """Return the adjacency spectrum of T(r), for r >= 4.

    Examples:
        >>> triangular_spectrum(5)
        [(6, 1), (1, 4), (-2, 5)]
    """
    _check_points(r)
    return _with_multiplicities(r, [2 * (r - 2), r - 4, -2 * one_like(r)])


def kneser_spectrum(r: Number) -> list[tuple[Number, Number]]:
    """Return the adjacency spectrum of K(r, 2), for r >= 4.

    Examples:
        >>> kneser_spectrum(5)
        [(3, 1), (-2, 4), (1, 5)]
    """
    _check_points(r)
    return _with_multiplicities(r, [pairs_from(r - 2), 3 - r, one_like(r)])


def incidence(r: int, k: int = 2) -> Annotated[FloatArray, "point", "subset"]:
    """Return the 0/1 matrix with a row for each of r points and a column for each k-subset.

    Examples:
        >>> incidence(3).astype(int).tolist()
        [[1, 1, 0], [1, 0, 1], [0, 1, 1]]
    """
    r = whole("r", r, most=_MOST_ENTRIES)
    k = whole("k", k, most=r)
    log_entries = math.log(r) + math.lgamma(r + 1) - math.lgamma(k + 1) - math.lgamma(r - k + 1)
    if log_entries > math.log(_MOST_ENTRIES):  # the count itself can take minutes to compute
        raise InputError(
            f"an incidence matrix may have {_MOST_ENTRIES:,} entries, and that of r={r} and k={k} "
            "has more; take a smaller r or k"
        )
    subsets = np.array(list(combinations(range(r), k)))
    matrix = np.zeros((r, len(subsets)))
    matrix[subsets.T, np.arange(len(subsets))] = 1
    return matrix


def pairs_from(points: Number) -> Number:
    """Return r(r-1)/2, the number of pairs from r points.

    Examples:
        >>> pairs_from(5)
        10
    """
    return _half(points * (points - 1))


def _pair_graph(r: int, shared: int) -> "nx.Graph":
    """The graph in which two pairs are adjacent if they have so many points in common."""
    import networkx as nx

    r = whole("r", r, 2, MAX_R)
    pairs = list(combinations(range(r), 2))
    B = incidence(r)
    edges = np.argwhere(np.triu(shared == B.T @ B)).tolist()
    graph = nx.empty_graph(pairs)
    graph.add_edges_from((pairs[first], pairs[second]) for first, second in edges)
    return graph


def _with_multiplicities(r: Number, eigenvalues: list[Number]) -> list[tuple[Number, Number]]:
    """The two graphs have the same eigenspaces, the constants first."""
    return list(zip(eigenvalues, (one_like(r), r - 1, _half(r * (r - 3))), strict=True))


def _check_points(r: Number) -> None:
    if isinstance(r, int | float):
        whole("r", r, 4)


def _half(even: Number) -> Number:
    """Halve a number, and keep an integer an integer."""
    return even // 2 if isinstance(even, int) else even / 2
