"""Exact changes to a collapsed network M1, W1, ..., W_{L-1}. None needs an optimiser."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from collapsetheory.theory._noise import directions

Factors = list[np.ndarray]
_NOISE = 1e-12  # relative singular values below this are rounding error


def preactivations(factors: Sequence[np.ndarray]) -> Factors:
    """Return the class means of layers 2 to L, before their ReLUs."""
    means, found = factors[0], []
    for W in factors[1:]:
        found.append(W @ means)
        means = np.maximum(found[-1], 0)
    return found


def cheapest(means: Sequence[np.ndarray], noise: float = _NOISE) -> Factors:
    """Return the factors of least norm whose layers 2 to L are `means` before their ReLUs."""
    left, s, right = np.linalg.svd(means[0], full_matrices=False)
    rank = max(int((s > noise * s[0]).sum()), 1)
    root = np.sqrt(s[:rank])
    factors = [root[:, None] * right[:rank], left[:, :rank] * root]
    for below, target in pairwise(means):
        # A pseudo-inverse formed first would spread the error of a weak direction over all others.
        source = directions(np.maximum(below, 0), noise)
        factors.append((target @ source.right.T / source.values) @ source.left.T)
    return factors


def without_classes(factors: Sequence[np.ndarray], classes: int | Sequence[int]) -> Factors:
    """Delete classes and the neurons that only they used, and recompute the cheapest weights."""
    kept = [np.delete(factors[0], classes, axis=1), *factors[1:]]
    if len(kept) == 1:
        return kept
    return cheapest([x[x.max(1) > _NOISE * np.abs(x).max()] for x in preactivations(kept)])


def projectors(factors: Sequence[np.ndarray], noise: float) -> Factors:
    """Return the projector on the class means of each of the layers 2 to L."""
    found = []
    for means in preactivations(factors):
        left, s, _ = np.linalg.svd(np.maximum(means, 0), full_matrices=False)
        basis = left[:, s > noise * s[0]]
        found.append(basis @ basis.T)
    return found


def deepened(factors: Sequence[np.ndarray], layers: int = 1, noise: float = 1e-3) -> Factors:
    """Repeat the layer of lowest rank. Each copy multiplies the cost by that rank."""
    options = projectors(factors, noise)
    l = int(np.argmin([np.trace(P).round() for P in options]))
    return [*factors[: l + 2], *[options[l]] * layers, *factors[l + 2 :]]


def unit(factors: Sequence[np.ndarray]) -> Factors:
    """Scale each factor to norm 1."""
    bounded = (x / (np.abs(x).max() or 1) for x in factors)
    return [x / (np.linalg.norm(x) or 1) for x in bounded]


def log_cost_index(factors: Sequence[np.ndarray]) -> float:
    """Return log κ in floating point: infinity if the last class means are singular."""
    factors = unit(factors)
    means = np.maximum(preactivations(factors)[-1], 0) if len(factors) > 1 else factors[0]
    if len(means) < means.shape[1] or not np.isfinite(means).all():
        return np.inf
    s = np.linalg.svd(means, compute_uv=False)
    if not s[-1] > _NOISE * s[0]:
        return np.inf
    return float(np.log(np.sum((s[0] / s) ** 2)) - 2 * np.log(s[0])) / (len(factors) + 1)
