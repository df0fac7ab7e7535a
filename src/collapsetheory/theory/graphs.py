"""The triangular and Kneser graphs, whose vertices are the pairs from r points.

The closed forms take an integer r, a numpy array or a sympy symbol. A spectrum is a list of pairs
(eigenvalue, multiplicity), with the degree first.
"""

from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from collapsetheory._core.checks import whole
from collapsetheory.theory._arithmetic import Number

if TYPE_CHECKING:
    import networkx as nx

MAX_R = 100


class Parameters(NamedTuple):
    """The parameters of a strongly regular graph."""

    vertices: Number
    degree: Number
    adjacent: Number  # common neighbours of two adjacent vertices
    apart: Number  # common neighbours of two other vertices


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
    """Return the parameters of T(r), for r >= 4."""
    r = _checked(r)
    return Parameters(_half(r * (r - 1)), 2 * (r - 2), r - 2, 4)


def kneser_parameters(r: Number) -> Parameters:
    """Return the parameters of K(r, 2), for r >= 4.

    Examples:
        >>> kneser_parameters(5)
        Parameters(vertices=10, degree=3, adjacent=0, apart=1)
    """
    r = _checked(r)
    return Parameters(*(_half((r - i) * (r - i - 1)) for i in (0, 2, 4, 3)))


def triangular_spectrum(r: Number) -> list[tuple[Number, Number]]:
    """Return the adjacency spectrum of T(r), for r >= 4."""
    r = _checked(r)
    return _with_multiplicities(r, 2 * (r - 2), r - 4, -2 * r**0)


def kneser_spectrum(r: Number) -> list[tuple[Number, Number]]:
    """Return the adjacency spectrum of K(r, 2), for r >= 4.

    Examples:
        >>> kneser_spectrum(5)
        [(3, 1), (-2, 4), (1, 5)]
    """
    r = _checked(r)
    return _with_multiplicities(r, kneser_parameters(r).degree, 3 - r, r**0)


def incidence(r: int, k: int = 2) -> np.ndarray:
    """Return the 0/1 matrix with a row for each of r points and a column for each k-subset."""
    subsets = np.array(list(combinations(range(r), k)))
    matrix = np.zeros((r, len(subsets)))
    matrix[subsets.T, np.arange(len(subsets))] = 1
    return matrix


def _pair_graph(r: int, shared: int) -> "nx.Graph":
    import networkx as nx

    r = whole("r", r, 2, MAX_R)
    B = incidence(r)
    pairs = list(combinations(range(r), 2))
    graph = nx.empty_graph(pairs)
    edges = np.argwhere(np.triu(shared == B.T @ B)).tolist()
    graph.add_edges_from((pairs[i], pairs[j]) for i, j in edges)
    return graph


def _with_multiplicities(r: Number, *eigenvalues: Number) -> list[tuple[Number, Number]]:
    return list(zip(eigenvalues, (r**0, r - 1, _half(r * (r - 3))), strict=True))


def _checked(r: Number) -> Number:
    if isinstance(r, int | float):
        whole("r", r, 4)
    return r


def _half(even: Number) -> Number:
    return even // 2 if isinstance(even, int) else even / 2
