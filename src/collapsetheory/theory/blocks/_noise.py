"""Telling the directions that a network uses from those that rounding or an optimiser left in it.

Size alone cannot tell. A search leaves idle directions at 1e-5 of a layer's largest, and a large
polygon needs directions far below that. So a small direction counts if the network depends on it.
"""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from collapsetheory._core.arrays import BoolArray, FloatArray
from collapsetheory._core.ranks import RANK_TOLERANCE

# A direction counts if it is this share of its layer's largest, or changes the last layer by it.
SIGNIFICANT = RANK_TOLERANCE
# A fall by this ratio from one singular value to the next is the mark of float32's rounding.
_CLIFF = 32 * float(np.finfo(np.float32).eps)


class Directions(NamedTuple):
    """A singular value decomposition, ``left * values @ right``, without its zeros."""

    left: Annotated[FloatArray, "row", "direction"]
    values: Annotated[FloatArray, "direction"]
    right: Annotated[FloatArray, "direction", "column"]


def denoised(singular_values: FloatArray, shape: Sequence[int]) -> FloatArray:
    """Set to zero the singular values that are within float64's rounding of a matrix."""
    noise = singular_values.max(initial=0) * max(shape) * np.finfo(float).eps
    return np.where(singular_values > noise, singular_values, 0)


def singular_values(matrix: FloatArray) -> FloatArray:
    """Return a matrix's singular values, largest first, without those that are rounding error."""
    values = denoised(np.linalg.svd(matrix, compute_uv=False), matrix.shape)
    return values[values > 0]


def directions(matrix: FloatArray, noise: float | None = None) -> Directions:
    """Decompose a matrix, without directions under `noise` times the largest.

    The default drops float64's rounding error alone.
    """
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    if noise is None:
        kept = denoised(values, matrix.shape) > 0
    else:
        kept = values > noise * values.max(initial=0)
    return Directions(left[:, kept], values[kept], right[kept])


def counted_values(
    stages: Sequence[FloatArray], weights: Sequence[FloatArray | None], weakest_read: float
) -> list[FloatArray]:
    """Return the singular values that count in each stage of a forward pass.

    Args:
        stages: The class means before and after each ReLU, in order.
        weights: The matrix that takes each stage to the next, or None where a ReLU does.
        weakest_read: The least singular value of the last stage that the classifier reads.
    """
    *earlier, last = (singular_values(stage) for stage in stages)
    if all(_are_large(values).all() for values in earlier):
        return [*earlier, last[_counted_in_last(last, weakest_read)]]

    # Going down from the last stage, `sensitivity` takes a change of the means to the share by
    # which it moves each direction that counts in the last.
    top = directions(stages[-1])
    counted = _counted_in_last(top.values, weakest_read)
    sensitivity = (top.left[:, counted] / top.values[counted]).T
    found = [top.values[counted]]
    for stage, W in zip(reversed(stages[:-1]), reversed(weights), strict=True):
        own = directions(stage)
        passed_on = own.left if W is None else W @ own.left
        gains = np.linalg.norm(sensitivity @ passed_on, axis=0)
        found.append(own.values[_are_large(own.values) | (gains * own.values > SIGNIFICANT)])
        sensitivity = (own.left * gains).T
    return found[::-1]


def _are_large(values: FloatArray) -> BoolArray:
    return values > SIGNIFICANT * float(values.max(initial=0))


def _counted_in_last(values: FloatArray, weakest_read: float) -> BoolArray:
    """In the last layer, noise is what lies below a cliff and is not read by the classifier."""
    is_cliff = np.zeros(len(values), dtype=bool)
    is_cliff[1:] = values[1:] < _CLIFF * values[:-1]
    is_noise = np.logical_or.accumulate(is_cliff & (values < weakest_read))
    return ~is_noise
