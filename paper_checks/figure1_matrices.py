"""The structure of SRG's class means at L = 4, K = 10."""

import networkx as nx
import numpy as np

import collapsetheory as ct
from paper_checks._check import Outcome
from paper_checks._dufm import PAPER

SOURCE = f"{PAPER}, Figure 1 (known from its caption)"
CLAIM = "At L = 4, K = 10, SRG's class means have rank 5 until the last ReLU, and rank 10 after it."
PREDICTION = (
    "From the weights: M3 and the last pre-activation have rank 5, M3's Gram matrix is 2I plus the "
    "triangular graph, and M4 is the Petersen graph, of rank 10."
)


def measure():
    p = ct.DUFM(L=4, K=10)
    w = ct.srg(p).weights()
    *_, M3, M4 = p.features(w)
    ranks = [int(np.linalg.matrix_rank(M)) for M in (M3, w[3] @ M3, M4)]
    gram = M3.T @ M3
    pairs = [
        (2 * gram / gram[0, 0] - 2 * np.eye(10), nx.line_graph(nx.complete_graph(5))),
        (M4 / M4.max(), nx.petersen_graph()),
    ]
    same = [np.allclose(A, A > 0.5) and nx.is_isomorphic(nx.Graph(A > 0.5), G) for A, G in pairs]
    return Outcome(
        ranks == [5, 5, 10] and all(same),
        f"Ranks {ranks}. Triangular graph: {same[0]}. Petersen graph: {same[1]}.",
    )
