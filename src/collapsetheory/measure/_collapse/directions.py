"""Distances between matrices that ignore their scale. Norms are Frobenius."""

import math

import numpy as np

from collapsetheory._core.rounding import Matrix
from collapsetheory.measure._collapse.classes import ClassStatistics, ClassValues, Means
from collapsetheory.measure._undefined import UndefinedError


def direction_distance(first: Matrix, second: Matrix) -> float:
    """‖A/‖A‖ − B/‖B‖‖ for two matrices of one shape, neither of them zero."""
    return float(np.linalg.norm(first / np.linalg.norm(first) - second / np.linalg.norm(second)))


def projection_distance(M: Means, rank: int) -> float:
    """The `direction_distance` from MMᵀ to a projection whose range holds the columns of M.

    M must have no more columns than the projection's `rank`. MᵀM has the eigenvalues of MMᵀ, so
    any matrix with that MᵀM will do. In each further dimension of the range, MMᵀ is zero.
    """
    width = M.shape[1]
    gram = M.T @ M
    within_span = np.linalg.norm(gram / np.linalg.norm(gram) - np.eye(width) / math.sqrt(rank))
    return math.hypot(within_span, math.sqrt((rank - width) / rank))


def direction_lengths(classes: ClassStatistics) -> ClassValues:
    """The length of each centred mean. It is undefined if one is too short to have a direction."""
    norms = classes.centred_norms()
    shortest = np.array([norms.argmin()])
    if classes.cancel(shortest, np.ones(1)):
        raise UndefinedError(
            f"undefined: the mean of class {classes.labels[shortest].item()!r} is the global mean "
            f"in {classes.name}"
        )
    return norms
