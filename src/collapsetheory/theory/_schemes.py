"""Symmetric sets of classes, on which a construction's spectra have closed forms.

Classes are points with a Gram matrix G whose entries depend only on how two points are related, and
which has one eigenspace beside the constants. The hidden layers are a non-negative T with G's row
space, and layer L is sign (G - cJ). Its ReLU has the same eigenspaces as G.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import accumulate, product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from collapsetheory._core.errors import InputError
from collapsetheory.theory._arithmetic import FLOAT, Arithmetic, Number
from collapsetheory.theory.graphs import Parameters, incidence

if TYPE_CHECKING:
    import networkx as nx

MAX_GRAPH = 5000


class Algebra(NamedTuple):
    """A scheme's numbers. Eigenspace 0 is the constants, and eigenspace 1 is G's other one."""

    K: Number
    multiplicities: Sequence[Number]
    gram: tuple[Number, Number]  # G's eigenvalues on those two
    hidden: tuple[Number, Number]  # those of T'T
    # The eigenvalues of G, and of J, with all but the t closest relations set to zero.
    truncated: Callable[[int], tuple[np.ndarray, np.ndarray]]


class Scheme(NamedTuple):
    name: str
    K: int
    rows: int  # of T
    levels: Sequence[float]  # the distinct entries of G, falling
    algebra: Callable[[Arithmetic], Algebra]
    matrices: Callable[[], tuple[np.ndarray, np.ndarray]]  # T and G


def _from_table(
    levels: Sequence[Number], table: list[list[Number]], sizes: list[Number]
) -> Algebra:
    """The algebra of G = T'T, from each relation's eigenvalue (columns) on each eigenspace."""
    ones = np.array([list(accumulate(row)) for row in table], object)
    weighted = [[x * level for x, level in zip(row, levels, strict=True)] for row in table]
    sums = np.array([list(accumulate(row)) for row in weighted], object)
    gram = sums[0, -1], sums[1, -1]
    return Algebra(sum(sizes), sizes, gram, gram, lambda t: (sums[:, t - 1], ones[:, t - 1]))


def _choose(n: Number, k: int) -> Number:
    """A binomial coefficient, which is a polynomial if n is a symbol."""
    if k < 0:
        return 0
    if isinstance(n, int):
        return math.comb(n, k)
    return math.prod((n - i for i in range(k)), start=n**0) / math.factorial(k)


def johnson_algebra(r: Number, k: int) -> Algebra:
    """The k-subsets of r points, related by distance. The table holds Eberlein polynomials."""

    def eberlein(j: int, d: int) -> Number:
        return sum(
            (-1) ** h * math.comb(j, h) * math.comb(k - j, d - h) * _choose(r - k - j, d - h)
            for h in range(d + 1)
        )

    span = range(k + 1)
    table = [[eberlein(j, d) for d in span] for j in span]
    return _from_table(span[::-1], table, [_choose(r, j) - _choose(r, j - 1) for j in span])


def hamming_algebra(q: Number, d: int) -> Algebra:
    """Words of d letters from q, related by distance. The table holds Krawtchouk polynomials."""

    def krawtchouk(j: int, i: int) -> Number:
        return sum(
            (-1) ** h * math.comb(j, h) * math.comb(d - j, i - h) * (q - 1) ** (i - h)
            for h in range(i + 1)
        )

    span = range(d + 1)
    table = [[krawtchouk(j, i) for i in span] for j in span]
    return _from_table(span[::-1], table, table[0])


def _with_gram(T: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return T, T.T @ T


def johnson(r: int, k: int) -> Scheme:
    algebra = johnson_algebra(r, k)
    return Scheme(
        f"Johnson({r},{k})",
        algebra.K,
        r,
        range(k, -1, -1),
        lambda m: algebra,
        lambda: _with_gram(incidence(r, k)),
    )


def hamming(d: int, q: int) -> Scheme:
    def matrices() -> tuple[np.ndarray, np.ndarray]:
        words = np.array(list(product(range(q), repeat=d)))
        return _with_gram(np.eye(q)[words].reshape(len(words), -1).T)

    algebra = hamming_algebra(q, d)
    return Scheme(f"Hamming({d},{q})", q**d, d * q, range(d, -1, -1), lambda m: algebra, matrices)


def polygon(K: int) -> Scheme:
    """G holds the cosines between the vertices, and T = G - min G."""
    j = np.arange(K // 2 + 1)

    def algebra(m: Arithmetic) -> Algebra:
        quarter = m.acos(m.number(0)) / K
        steps = np.arange(4 * K)
        cos = (
            np.cos(quarter * steps)
            if m is FLOAT
            else np.array([m.cos(quarter * int(x)) for x in steps])
        )

        def window(t: int, i: np.ndarray) -> np.ndarray:
            """Dirichlet's kernel: the sum of cos(2 pi i x / K) over |x| < t."""
            whole = i % K == 0
            top, bottom = (cos[(2 * x - K) % (4 * K)] for x in ((2 * t - 1) * i, i + whole))
            return np.where(whole, 2 * t - 1, top / bottom)

        def truncated(t: int) -> tuple[np.ndarray, np.ndarray]:
            return (window(t, j - 1) + window(t, j + 1)) / 2, window(t, j)

        half, sizes = m.number(Fraction(K, 2)), np.where(2 * j % K == 0, 1, 2).tolist()
        return Algebra(K, sizes, (0, half), ((K * cos[4 * (K // 2)]) ** 2, half**2), truncated)

    def matrices() -> tuple[np.ndarray, np.ndarray]:
        G = np.cos(2 * np.pi / K * np.subtract.outer(np.arange(K), np.arange(K)))
        return G - G.min(), G

    return Scheme(f"polygon({K})", K, K, np.cos(2 * np.pi / K * j).tolist(), algebra, matrices)


def strongly_regular(graph: "nx.Graph") -> list[Scheme]:
    """One scheme for each eigenspace: G holds the cosines of its embedding, and T = G - min G."""
    A, parameters = _adjacency(graph)
    schemes = [_embedding(A, parameters, branch) for branch in (1, -1)]
    return [scheme for scheme in schemes if scheme.levels[0] > scheme.levels[1]]


def _embedding(A: np.ndarray, parameters: Parameters, branch: int) -> Scheme:
    K, k, adjacent, apart = parameters

    def cosines(m: Arithmetic) -> tuple[list[Number], list[list[Number]], list[Number]]:
        gap = adjacent - apart
        root = branch * m.sqrt(m.number(gap * gap + 4 * (k - apart)))
        own, other = (gap + root) / 2, (gap - root) / 2
        size = round(float(-(k + (K - 1) * other) / root))
        table = [[1, k, K - 1 - k], [1, own, -1 - own], [1, other, -1 - other]]
        order = [0, 1, 2] if branch > 0 else [0, 2, 1]
        levels = [table[1][i] / m.number(table[0][i]) for i in order]
        return levels, [[row[i] for i in order] for row in table], [1, size, K - 1 - size]

    def algebra(m: Arithmetic) -> Algebra:
        levels, table, sizes = cosines(m)
        top = m.number(Fraction(K, sizes[1]))
        found = _from_table(levels, table, sizes)
        return found._replace(gram=(0, top), hidden=((K * levels[-1]) ** 2, top * top))

    levels = cosines(FLOAT)[0]

    def matrices() -> tuple[np.ndarray, np.ndarray]:
        joined, others = levels[1:][::branch]
        G = others + (joined - others) * A
        np.fill_diagonal(G, 1)
        return G - G.min(), G

    name = f"strongly regular({K},{k},{adjacent},{apart}){'+' if branch > 0 else '-'}"
    return Scheme(name, K, K, levels, algebra, matrices)


def _adjacency(graph: "nx.Graph") -> tuple[np.ndarray, Parameters]:
    import networkx as nx

    if not isinstance(graph, nx.Graph) or graph.is_directed() or graph.is_multigraph():
        raise InputError(f"graph must be an undirected networkx Graph, got {type(graph).__name__}")
    if not 4 <= len(graph) <= MAX_GRAPH:
        raise InputError(f"graph must have from 4 to {MAX_GRAPH} vertices, got {len(graph)}")
    A = nx.to_numpy_array(graph, weight=None, dtype=np.float32)
    common, edges, others = A @ A, A > 0, (A == 0) & ~np.eye(len(A), dtype=bool)
    counts = [np.unique(x).astype(int).tolist() for x in (A.sum(0), common[edges], common[others])]
    if A.trace() or any(len(x) != 1 for x in counts) or counts[2] == [0]:
        raise InputError(
            "graph must be connected, strongly regular, not complete and without loops. Its "
            f"degrees are {counts[0][:5]}, adjacent vertices share {counts[1][:5]} neighbours, "
            f"and other pairs share {counts[2][:5]}"
        )
    return edges, Parameters(len(A), *(x[0] for x in counts))
