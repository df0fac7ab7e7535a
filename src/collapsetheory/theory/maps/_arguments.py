"""From a user's arrays of sizes and decays to a grid of problems."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.checks import shown, whole
from collapsetheory._core.errors import InputError
from collapsetheory.theory.blocks import Grid
from collapsetheory.theory.model import MAX_K, MAX_L, MAX_N, check_decay

_MOST_PROBLEMS = 10**7


def checked_grid(
    L: ArrayLike,
    K: ArrayLike,
    n: ArrayLike,
    weight_decay: ArrayLike,
    feature_decay: ArrayLike | None,
) -> tuple[Grid, tuple[int, ...]]:
    """Check the arguments of `DUFM` as arrays. Return their problems, and their broadcast shape."""
    arrays = [
        _checked("L", L, partial(whole, most=MAX_L)),
        _checked("K", K, partial(whole, most=MAX_K)),
        _checked("n", n, partial(whole, most=MAX_N)),
        _checked("weight_decay", weight_decay, check_decay),
    ]
    if feature_decay is None:
        arrays.append(arrays[-1])
    else:
        arrays.append(_checked("feature_decay", feature_decay, check_decay))
    try:
        together = np.broadcast(*arrays)
    except ValueError:
        shapes = [array.shape for array in arrays]
        raise InputError(f"the arguments must broadcast together, got shapes {shapes}") from None
    if together.size > _MOST_PROBLEMS:
        raise InputError(f"one call takes up to {_MOST_PROBLEMS:,} problems, got {together.size:,}")

    depths, classes, sizes, of_weights, of_features = map(np.ravel, np.broadcast_arrays(*arrays))
    log_decays = np.log(sizes * of_features) + depths * np.log(of_weights)
    return Grid(depths, classes, log_decays), together.shape


def _checked(name: str, value: ArrayLike, check: Callable[[str, object], float]) -> FloatArray:
    """Only the least entry, the largest and one that is no integer can fail a check."""
    array = np.asarray(value)
    if array.dtype.kind not in "iuf":
        raise InputError(f"{name} must be a number or an array of numbers, got {shown(value)}")
    if array.size:
        fractional = array[array != np.floor(array)]
        for suspect in (array.min(), array.max(), *fractional[:1]):
            check(name, suspect.item())
    return array.astype(float)
