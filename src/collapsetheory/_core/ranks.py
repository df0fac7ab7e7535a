"""What singular values say of a matrix: its ranks, its condition number and its Schatten norms.

The functions that end in `_of` take the singular values on the last axis, batched over any others.
`schatten_norm` takes a user's array, which may first have to be reduced to a matrix.
"""

from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory._core.checks import choice, positive
from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import (
    DOUBLE_EPS,
    as_array,
    as_floats,
    largest_size,
    precision_in,
    precision_of,
    spectrum_of,
)
from collapsetheory._core.spatial import CHANNEL_AXES, SPATIAL_CHOICES, Spatial, as_rows

# A singular value below this share of the largest is noise, unless the user says otherwise.
RANK_TOLERANCE = 1e-3


def rank_of(singular_values: ArrayLike, tolerance: float = RANK_TOLERANCE) -> IntArray:
    """Count the singular values above `tolerance` times the largest."""
    values = np.asarray(singular_values, dtype=float)
    cut_off = tolerance * values.max(axis=-1, keepdims=True)
    ranks: IntArray = np.count_nonzero(values > cut_off, axis=-1)
    return ranks


@np.errstate(all="ignore")
def effective_rank_of(singular_values: ArrayLike) -> FloatArray:
    """The exponential of the entropy of the singular values, scaled to sum to 1; NaN for zeros."""
    values = np.asarray(singular_values, dtype=float)
    shares = values / values.sum(axis=-1, keepdims=True)
    entropy = -np.sum(shares * np.log(np.where(shares > 0, shares, 1.0)), axis=-1)
    ranks: FloatArray = np.exp(entropy)
    return ranks


@np.errstate(all="ignore")
def condition_number_of(singular_values: ArrayLike) -> FloatArray:
    """The largest over the smallest singular value; infinite if that is zero to rounding."""
    values = np.asarray(singular_values, dtype=float)
    largest, smallest = values.max(axis=-1), values.min(axis=-1)
    singular = smallest <= largest * values.shape[-1] * DOUBLE_EPS
    return np.where(singular, np.inf, largest / smallest)[()]


@np.errstate(over="ignore")
def schatten_norm_of(singular_values: Annotated[FloatArray, "value"], p: float, size: int) -> float:
    """The p-norm of one matrix's singular values. `size` is the length of its longer side.

    Values that the decomposition cannot tell from zero are left out.
    """
    largest = singular_values.max()
    if largest == 0:
        return 0.0
    ratios = singular_values / largest
    return float(largest * np.sum(ratios[ratios > size * DOUBLE_EPS] ** p) ** (1 / p))


def schatten_norm(
    X: ArrayLike, p: float, *, spatial: Spatial | None = None, channel_axis: int | None = None
) -> float:
    """(Σ σ_i^p)^(1/p) for the singular values σ of X, uncentred; a quasi-norm for p < 1.

    Weight decay on L linear layers penalises their product by this norm with p = 2/L. Singular
    values that the rounding of X explains count as zero, since a small `p` would magnify them.

    Args:
        X: A matrix, as an array or a tensor. A vector is one column.
        p: The exponent, above 0.
        spatial: For more than two axes: "flatten", "pool", "positions" or "first".
        channel_axis: For more than two axes, where the features are: 1 or -1.

    Examples:
        >>> round(schatten_norm([[1, 0], [0, 4]], 0.5), 12)
        9.0
    """
    p = positive("p", p)
    choice("spatial", spatial, SPATIAL_CHOICES)
    choice("channel_axis", channel_axis, CHANNEL_AXES)
    array = as_array("X", X)
    if array.ndim == 2 and array.size == 0:
        return 0.0
    if array.dtype.hasobject:  # exact numbers, such as fractions
        try:
            array = array.astype(float)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"X must be an array of real numbers: {error}") from None
    floats = as_floats("X", array).astype(float, copy=False)
    largest_size("X", floats)
    precision = precision_of(X).joined(precision_in(floats))
    rows = as_rows("X", floats, spatial, channel_axis)
    return schatten_norm_of(spectrum_of(rows, precision), p, max(rows.shape))
