"""Trained logits against the max-margin limit."""

import numpy as np

import collapsetheory as ct
from paper_checks._check import Outcome
from paper_checks._dufm import seeds, trained

SOURCE = "Thrampoulidis et al. (2022)"
CLAIM = "With unequal classes, logits and Gram matrices approach SELI's as the decay vanishes."
PREDICTION = (
    "With classes of 20, 20, 2 and 2, the distances at norm 1 of the logits and of both Gram "
    "matrices fall at each of the decays 1e-2, 1e-3 and 1e-4, in each of 3 runs."
)


def distance(A, B):
    return np.linalg.norm(A / np.linalg.norm(A) - B / np.linalg.norm(B))


def measure():
    table = []
    for decay in (1e-2, 1e-3, 1e-4):
        p = ct.DUFM(1, 4, [20, 20, 2, 2], decay, loss="cross-entropy")
        options = {"optimiser": "momentum", "dtype": "float64", "tolerance": 1e-10}
        runs = trained(f"max-margin-{decay}", p, width=8, runs=3, lr=0.3, **options)
        limit = ct.max_margin(p)
        for H, W in map(runs.weights, range(3)):
            M = p.class_means(H)
            pairs = (
                (W @ M, limit.logits),
                (W @ W.T, limit.classifier_gram),
                (M.T @ M, limit.mean_gram),
            )
            table.append([distance(*pair) for pair in pairs])
    table = np.reshape(table, (3, 3, 3))
    logits, classifier, means = table.mean(1).T.round(3).tolist()
    return Outcome(
        (np.diff(table, axis=0) < 0).all(),
        f"Logits {logits}, classifier {classifier}, class means {means}, on {seeds(runs)}.",
    )
