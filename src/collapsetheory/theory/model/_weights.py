"""Lists of weights ``[H1, W1, ..., WL]``: checking their shapes and sizes, and widening them."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import as_array

# H1, W1, ..., WL, and then the bias vector if the problem has one.
Weights: TypeAlias = list[Annotated[FloatArray, "neuron", "neuron below, or sample"]]

MAX_ENTRIES = 2 * 10**8  # 1.6 GB of float64


def real_array(name: str, value: object, ndim: int = 2) -> FloatArray:
    """Return an array, a tensor or a sympy matrix as a finite float64 array with `ndim` axes."""
    given = as_array(name, value)
    try:
        if given.dtype.kind not in "biufO":
            raise TypeError(f"it holds {given.dtype}")
        array = given.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None
    if array.ndim != ndim:
        raise InputError(f"{name} must have {ndim} axes, got shape {array.shape}")
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, but it holds NaN or infinity")
    return array


def checked_chain(matrices: Sequence[object], samples: int, width: int | None) -> Weights:
    """Return H1, W1, ..., WL as arrays, if each can multiply the one before it.

    Args:
        matrices: A user's matrices.
        samples: The number of columns of H1.
        width: The most rows that any but the last may have.
    """
    names = ["H1", *(f"W{l}" for l in range(1, len(matrices)))]
    arrays = [real_array(name, matrix) for name, matrix in zip(names, matrices, strict=True)]
    columns, source = samples, "sample"
    for name, array in zip(names, arrays, strict=True):
        if array.shape[1] != columns:
            raise InputError(
                f"{name} must have {columns} columns, one a {source}, got shape {array.shape}"
            )
        if width is not None and len(array) > width and name != names[-1]:
            raise InputError(f"{name} must have at most width={width} rows, got {len(array)}")
        columns, source = len(array), f"row of {name}"
    return arrays


def check_size(entries: int) -> None:
    """Refuse to build matrices that would not fit in memory."""
    if entries > MAX_ENTRIES:
        raise InputError(
            f"these weights would have {entries:,} entries, and the limit is {MAX_ENTRIES:,}. "
            "The loss, ranks and spectra need no matrices; for weights, give best_known a width or "
            "use a smaller problem"
        )


def padded(
    weights: Sequence[FloatArray], widths: Sequence[int], biased: Sequence[int] = ()
) -> Weights:
    """Add dead neurons to ``[H1, W1, ..., WL]``, or to stacks of them, up to the given widths.

    The bias vectors of the `biased` layers follow the matrices, and are widened too.

    Examples:
        >>> [x.shape for x in padded([np.ones((2, 5)), np.ones((3, 2))], widths=[4])]
        [(4, 5), (3, 4)]
    """
    L = len(widths)
    extra = [width - matrix.shape[-2] for width, matrix in zip(widths, weights[:L], strict=True)]
    found = []
    for matrix, rows, columns in zip(weights, [*extra, 0], [0, *extra], strict=False):
        stack_axes = [(0, 0)] * (matrix.ndim - 2)
        padding = [*stack_axes, (0, rows), (0, columns)]
        found.append(np.pad(matrix, padding) if rows or columns else matrix)
    for l, bias in zip(biased, weights[L + 1 :], strict=True):
        found.append(np.pad(bias, (0, extra[l])) if l < L else bias)
    return found
