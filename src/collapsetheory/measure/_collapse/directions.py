"""Distances between matrices that ignore their scale. Norms are Frobenius."""

import math

import numpy as np

from collapsetheory._core.rounding import Matrix
from collapsetheory.measure._collapse.classes import ClassStatistics, ClassValues
from collapsetheory.measure._undefined import UndefinedError


def direction_distance(first: Matrix, second: Matrix) -> float:
    """‖A/‖A‖ − B/‖B‖‖ for two matrices of one shape, neither of them zero."""
    return float(np.linalg.norm(first / np.linalg.norm(first) - second / np.linalg.norm(second)))


def projection_distance(gram: Matrix, rank: int) -> float:
    """The `direction_distance` from MMᵀ to a projection whose range holds the columns of M.

    `gram` is MMᵀ or MᵀM, which has the same nonzero eigenvalues, and no more rows than the
    projection's `rank`. In each further dimension of the range, MMᵀ is zero.
    """
    side = len(gram)
    difference = gram / np.linalg.norm(gram)
    difference[np.diag_indices(side)] -= 1 / math.sqrt(rank)
    return math.hypot(np.linalg.norm(difference), math.sqrt((rank - side) / rank))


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
