"""Labels for each token or pixel, and which of them belongs to each position of a layer.

A grid is the lengths of the axes of positions: (T,) for a sequence, (H, W) for an image.
"""

import math
from collections.abc import Sequence
from typing import Annotated, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import as_array
from collapsetheory._core.spatial import Reducible, as_rows, evident_channel_axis
from collapsetheory.measure._input.features import same_samples
from collapsetheory.measure._input.labels import LabelVector, label_vector
from collapsetheory.measure._input.layout import Layout

Grid: TypeAlias = tuple[int, ...]
LabelMap: TypeAlias = Annotated[NDArray[np.generic], "sample", "position", ...]
Entry = TypeVar("Entry", bound=np.generic)


def label_map(labels: object) -> LabelMap:
    """Return a class for each position of each sample, without a channel axis of length 1."""
    array = as_array("labels", labels)
    if array.ndim < 2 or array.size == 0:
        raise InputError(
            "with spatial='positions', labels must have a class for each token or pixel, got shape "
            f"{array.shape}; for one class for each sample, use spatial='pool'"
        )
    if array.ndim > 2 and 1 in (array.shape[1], array.shape[-1]):
        array = array.squeeze(1 if array.shape[1] == 1 else -1)
    return label_vector(array.reshape(-1)).reshape(array.shape)


def positions_of(shape: Sequence[int], axis: int) -> Grid:
    """Return the axes of a layer that hold neither its samples nor, as `axis` does, features."""
    return tuple(length for index, length in enumerate(shape) if index not in (0, axis))


def grid_of(positions: Grid, labelled: Grid, *, is_map: bool) -> Grid | None:
    """Return the grid on which a layer's positions cover the labelled one, or None if none does.

    A map may have any resolution. Tokens do not show theirs, so it must follow from their number.

    Examples:
        >>> grid_of((7, 5), (28, 20), is_map=True), grid_of((35,), (28, 20), is_map=False)
        ((7, 5), (7, 5))
    """
    while len(positions) > len(labelled) and 1 in positions:
        unit = positions.index(1)
        positions = positions[:unit] + positions[unit + 1 :]
    if len(positions) == len(labelled) and (is_map or len(positions) > 1):
        return positions
    if len(positions) != 1:
        return None
    fitting = {grid for grid in _coarser_grids(labelled) if math.prod(grid) == positions[0]}
    return fitting.pop() if len(fitting) == 1 else None


def resized(values: NDArray[Entry], grid: Grid) -> Annotated[NDArray[Entry], "row"]:
    """Return the value at each position of another grid, sample after sample.

    Along an axis with H values, position i of h takes value ⌊i H / h⌋.

    Examples:
        >>> resized(np.array([[10, 11, 12, 13, 14]]), (3,)).tolist()
        [10, 11, 13]
    """
    for axis, length in enumerate(grid, start=1):
        if length != values.shape[axis]:
            values = values.take(np.arange(length) * values.shape[axis] // length, axis)
    return values.reshape(-1)


def check_not_one_hot(labels: LabelMap) -> None:
    """Raise for one-hot vectors, whose axis a layer's tokens could take for a side of an image."""
    if labels.dtype.kind not in "biu" or not np.isin(labels, (0, 1)).all():
        return
    for axis in (-1, 1):
        if np.all(np.count_nonzero(labels, axis=axis) == 1):
            raise InputError(
                f"labels must be a class for each position, got one-hot vectors of shape "
                f"{labels.shape}; pass labels.argmax({axis})"
            )


def misfit_error(name: str, shape: Sequence[int], labels: Sequence[int], advice: str) -> InputError:
    """The error for a layer whose positions are not those of the labels."""
    return InputError(
        f"{name} must have the positions of the labels, at their resolution or another, got shape "
        f"{tuple(shape)} for labels of shape {tuple(labels)}. Labels are classes, not one-hot "
        f"vectors or colours. {advice}"
    )


def labelled_positions(
    name: str, value: object, labels: object, layout: Layout
) -> tuple[object, LabelVector]:
    """Return a layer with a row for each position, and each row's label.

    A tensor stays a tensor, on its device.

    Examples:
        >>> maps = np.arange(4.0).reshape(1, 1, 2, 2)
        >>> rows, labels = labelled_positions("X", maps, [np.eye(4)], Layout("positions"))
        >>> rows.shape, labels.tolist()
        ((4, 1), [1, 0, 0, 1])
    """
    classes = label_map(labels)
    block = value if isinstance(value, Reducible) else as_array(name, value)
    shape = tuple(block.shape)
    if len(shape) <= 2:
        if shape[:1] == (classes.size,):
            return block, classes.reshape(-1)
        raise misfit_error(name, shape, classes.shape, "Leave out a layer without positions")
    same_samples({name: shape, "labels": classes.shape})
    axis = layout.axis_of(name) or _channel_axis(name, shape, classes.shape[1:])
    grid = grid_of(positions_of(shape, axis % len(shape)), classes.shape[1:], is_map=axis == 1)
    if grid is None:
        raise misfit_error(name, shape, classes.shape, "Cut off any class token, as in X[:, 1:]")
    if len(grid) > len(shape) - 2:
        check_not_one_hot(classes)
    return as_rows(name, block, "positions", axis), resized(classes, grid)


def _coarser_grids(labelled: Grid) -> set[Grid]:
    """What strides leave of a grid: powers of two, padded or not, and patches that tile it."""
    halvings = [2**power for power in range(max(labelled).bit_length())]
    common = math.gcd(*labelled)
    patches = [size for size in range(1, common + 1) if common % size == 0]
    grids = set()
    for stride in halvings + patches:
        grids.add(tuple(length // stride for length in labelled))
        grids.add(tuple(math.ceil(length / stride) for length in labelled))
    return grids


def _channel_axis(name: str, shape: tuple[int, ...], labelled: Grid) -> int:
    """The axis of an array's features, which the labels show if they have its resolution."""
    if len(shape) == 3 and len(labelled) == 1 and shape[1:2] != labelled:
        raise InputError(
            f"{name} has shape {shape} for {labelled[0]:,} labels in a sample; say where its "
            "features are, with channel_axis=1 or channel_axis=-1, and cut off any class token"
        )
    if shape[1:-1] == labelled != shape[2:]:
        return -1
    if shape[2:] == labelled != shape[1:-1]:
        return 1
    return evident_channel_axis(name, shape)
