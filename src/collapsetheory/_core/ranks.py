"""Ranks of matrices, from their singular values, batched over any leading axes."""

import numpy as np
from numpy.typing import ArrayLike


def rank_of(singular_values: ArrayLike, tolerance: float = 1e-3) -> np.ndarray:
    """Count the singular values (last axis) above `tolerance` times the largest."""
    s = np.asarray(singular_values, dtype=float)
    return np.count_nonzero(s > tolerance * s.max(axis=-1, keepdims=True), axis=-1)


@np.errstate(all="ignore")
def effective_rank_of(singular_values: ArrayLike) -> np.ndarray:
    """Exponential of the entropy of the singular values (last axis), scaled to sum to 1."""
    s = np.asarray(singular_values, dtype=float)
    share = s / s.sum(axis=-1, keepdims=True)
    return np.exp(-np.sum(share * np.log(np.where(share > 0, share, 1.0)), axis=-1))


@np.errstate(all="ignore")
def condition_number_of(singular_values: ArrayLike) -> np.ndarray:
    """Largest over smallest singular value (last axis); infinite if that is zero to rounding."""
    s = np.asarray(singular_values, dtype=float)
    largest, smallest = s.max(axis=-1), s.min(axis=-1)
    singular = smallest <= largest * s.shape[-1] * np.finfo(float).eps
    return np.where(singular, np.inf, largest / smallest)[()]
