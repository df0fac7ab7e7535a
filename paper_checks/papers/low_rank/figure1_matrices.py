"""The structure of SRG's class means at L = 4, K = 10."""

import networkx as nx
import numpy as np

import collapsetheory as ct
from collapsetheory._core.arrays import FloatArray
from paper_checks.check import Outcome
from paper_checks.shared import sources

SOURCE = f"{sources.LOW_RANK}, Figure 1 (known from its caption)"
CLAIM = "At L = 4, K = 10, SRG's class means have rank 5 until the last ReLU, and rank 10 after it."
PREDICTION = (
    "From the weights: M3 and the last pre-activation have rank 5, M3's Gram matrix is 2I plus the "
    "triangular graph, and M4 is the Petersen graph, of rank 10."
)


def is_adjacency_matrix(matrix: FloatArray, graph: nx.Graph) -> bool:
    """Whether a matrix has zeros and ones only, and is the graph's in some order of vertices."""
    edges = np.isclose(matrix, 1)
    return np.allclose(matrix, edges) and nx.is_isomorphic(nx.from_numpy_array(edges), graph)


def measure() -> Outcome:
    p = ct.DUFM(L=4, K=10)
    weights = ct.srg(p).weights()
    _, _, M3, M4 = p.features(weights)
    last_preactivation = weights[3] @ M3
    ranks = [int(np.linalg.matrix_rank(means)) for means in (M3, last_preactivation, M4)]

    gram = M3.T @ M3
    off_diagonal = 2 * gram / gram[0, 0] - 2 * np.eye(p.K)
    is_triangular = is_adjacency_matrix(off_diagonal, nx.line_graph(nx.complete_graph(5)))
    is_petersen = is_adjacency_matrix(M4 / M4.max(), nx.petersen_graph())
    return Outcome(
        ranks == [5, 5, 10] and is_triangular and is_petersen,
        f"Ranks {ranks}. Triangular graph: {is_triangular}. Petersen graph: {is_petersen}.",
    )
