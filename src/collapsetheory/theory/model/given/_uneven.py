"""Finding the blocks of a direct sum again, where floats cannot hold them side by side.

With depth, the class means of two blocks drift apart in size by a constant factor a layer. One
decomposition of such a layer would lose the smaller block in the rounding of the larger.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from collapsetheory._core.arrays import BoolArray, FloatArray

_UNEVEN = 1e-9  # a class this much smaller than another has under 7 digits left beside it


class Part(NamedTuple):
    """Some consecutive classes, and in each layer the neurons that respond to them."""

    classes: slice
    neurons: list[BoolArray]


def uneven_parts(layers: Sequence[FloatArray]) -> list[Part]:
    """Split a network's class means into parts that share no neuron, if their sizes demand it.

    Args:
        layers: Class means before their ReLUs, each with one column a class.
    """
    K = layers[0].shape[1]
    sizes = np.array([np.abs(means).max(axis=0, initial=0) for means in layers])
    present = sizes.all(axis=0)
    is_tiny = sizes[:, present] < _UNEVEN * sizes.max(axis=1, keepdims=True)
    everything = Part(slice(0, K), [np.ones(len(means), dtype=bool) for means in layers])
    if not is_tiny.any():
        return [everything]
    can_start = present & ~_is_spanned(layers)
    can_start[: present.argmax() + 1] = False  # lost classes stay with the first part
    starts = np.flatnonzero(can_start).tolist()
    if not starts:
        return [everything]
    groups = [slice(start, end) for start, end in pairwise([0, *starts, K])]
    return [Part(group, _responding(layers, group)) for group in groups]


def _responding(layers: Sequence[FloatArray], classes: slice) -> list[BoolArray]:
    return [np.count_nonzero(means[:, classes], axis=1) > 0 for means in layers]


def _is_spanned(layers: Sequence[FloatArray]) -> BoolArray:
    """For each class, whether some neuron responds both before it and at or after it."""
    responds = np.vstack(layers) != 0
    so_far = np.logical_or.accumulate(responds, axis=1)
    from_here = np.logical_or.accumulate(responds[:, ::-1], axis=1)[:, ::-1]
    spanned = np.zeros(responds.shape[1], dtype=bool)
    spanned[1:] = (so_far[:, :-1] & from_here[:, 1:]).any(axis=0)
    return spanned
