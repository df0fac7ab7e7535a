"""Trained logits against the max-margin limit."""

from collections.abc import Sequence

import numpy as np

import collapsetheory as ct
from collapsetheory._core.arrays import FloatArray
from paper_checks.check import Outcome
from paper_checks.shared.dufm_runs import SEED, seeds
from paper_checks.shared.kept_runs import checkpoint

SOURCE = "Thrampoulidis et al. (2022)"
CLAIM = "With unequal classes, logits and Gram matrices approach SELI's as the decay vanishes."
PREDICTION = (
    "With classes of 20, 20, 2 and 2, the distances at norm 1 of the logits and of both Gram "
    "matrices fall at each of the decays 1e-2, 1e-3 and 1e-4, in each of 3 runs."
)

DECAYS = (1e-2, 1e-3, 1e-4)


def distance(first: FloatArray, second: FloatArray) -> float:
    """Return the distance between two matrices, each scaled to norm 1."""
    return float(np.linalg.norm(first / np.linalg.norm(first) - second / np.linalg.norm(second)))


def distances_from_limit(p: ct.DUFM, weights: Sequence[FloatArray]) -> list[float]:
    """Return those of the logits, the classifier's Gram matrix and the class means' Gram matrix."""
    H1, W = weights
    M = p.class_means(H1)
    limit = ct.max_margin(p)
    return [
        distance(W @ M, limit.logits),
        distance(W @ W.T, limit.classifier_gram),
        distance(M.T @ M, limit.mean_gram),
    ]


def measure() -> Outcome:
    distances = []  # by decay, run and matrix
    for decay in DECAYS:
        p = ct.DUFM(L=1, K=4, n=[20, 20, 2, 2], weight_decay=decay, loss="cross-entropy")
        runs = ct.train(
            p,
            width=8,
            runs=3,
            lr=0.3,
            seed=SEED,
            optimiser="momentum",
            dtype="float64",
            tolerance=1e-10,
            checkpoint=checkpoint(f"max-margin-{decay}"),
        )
        distances.append([distances_from_limit(p, runs.weights(run)) for run in range(len(runs))])
    logits, classifier, means = np.mean(distances, axis=1).T.round(3).tolist()
    return Outcome(
        (np.diff(distances, axis=0) < 0).all(),
        f"Logits {logits}, classifier {classifier}, class means {means}, on {seeds(runs)}.",
    )
