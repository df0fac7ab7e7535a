"""Checking that matrices from a user or a file form a network."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.errors import InputError
from collapsetheory.theory.model import Factors


def checked_network(name: str, matrices: Sequence[ArrayLike]) -> Factors:
    """Return ``[M1, W1, ..., W_{L-1}]`` as float arrays, if each can multiply the one before."""
    required = f"{name} must be a list [M1, W1, ...] of two or more matrices of finite numbers"
    try:
        network: Factors = [np.asarray(matrix, dtype=float) for matrix in matrices]
    except (TypeError, ValueError) as error:
        raise InputError(f"{required}, but {error}") from None

    shapes = [factor.shape for factor in network]
    if len(network) < 2 or any(factor.ndim != 2 or factor.size == 0 for factor in network):
        raise InputError(f"{required}, got the shapes {shapes}")
    if any(above.shape[1] != len(below) for below, above in pairwise(network)):
        raise InputError(
            f"each matrix of {name} must have a column for each row of the one before, got the "
            f"shapes {shapes}"
        )
    if not all(np.isfinite(factor).all() for factor in network):
        raise InputError(f"{required}, got NaN or infinity")
    return network
