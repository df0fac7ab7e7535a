"""Telling columns of classes and ids from columns of features, by their values.

Classes and ids are whole numbers, which activations are not. Counts and pixels are too, so these
tests give suspicions only: `stray_classes` turns them into questions for the user.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, TypeAlias, cast

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.cli.features.samples import SavedArray

Features: TypeAlias = Annotated[FloatArray, "sample", "column"]

# The fewest rows in which consecutive numbers are no accident: in order, and in any order.
_ORDERED_COUNT_ROWS = 10
_SHUFFLED_COUNT_ROWS = 20

# Classes are about equally common, and counts have a thin tail. This is the least that the rarest
# class is taken to have, as a share of the average class.
_RAREST_CLASS = 0.25

# Nearly every column of activations shows a fraction within this many rows, which saves time.
_FIRST_ROWS = 64


def has_fractions(values: SavedArray) -> bool:
    """Whether some value is a number that is not whole."""
    if values.dtype.kind != "f":
        return False
    numbers = cast(FloatArray, values)
    return any(np.any(part != np.round(part)) for part in (numbers[:_FIRST_ROWS], numbers))


def row_counters(X: Features) -> list[int]:
    """Return the columns that number the rows.

    Examples:
        >>> row_counters(np.column_stack([np.ones(10), np.arange(1, 11)]))
        [1]
    """
    rows, width = X.shape
    if rows < _ORDERED_COUNT_ROWS or width == 1:
        return []
    candidates = np.flatnonzero(np.ptp(X, axis=0) == rows - 1)
    values = X[:, candidates]
    if rows >= _SHUFFLED_COUNT_ROWS:
        values = np.sort(values, axis=0)
    consecutive = (np.diff(values, axis=0) == 1).all(axis=0)
    return [int(column) for column in candidates[consecutive]]


def class_columns(X: Features, names: Sequence[str]) -> list[int]:
    """Return the columns of a table that look like classes or ids.

    Beside fractions, that is every column of whole numbers but a dead neuron's. Where the whole
    table is whole numbers, it is a column that stands out by its name or by its values.

    Examples:
        >>> X = np.array([[0.5, 0, 3], [0.1, 0, 3], [0.7, 0, 8], [0.2, 0, 8]])
        >>> class_columns(X, ["a", "dead", "digit"])
        [2]
    """
    whole = [column for column in range(X.shape[1]) if not has_fractions(X[:, column])]
    varying = [column for column in whole if varies(X[:, column])]
    if len(whole) < X.shape[1]:
        return varying
    by_name = _outside_the_series(names)
    by_values = _unlike_the_others(X)
    return [column for column in varying if column in by_name or column in by_values]


def varies(column: SavedArray) -> bool:
    """Whether two samples or more differ from the commonest value. A dead neuron's do not."""
    _, counts = np.unique(column, return_counts=True)
    return bool(len(column) - counts.max(initial=0) >= 2)


def group_alike(first: SavedArray, second: SavedArray) -> bool:
    """Whether two vectors put the samples into the same groups, whatever they call them.

    Examples:
        >>> group_alike(np.array([7, 7, 2]), np.array(["cat", "cat", "dog"]))
        True
    """
    pairs = set(zip(first.tolist(), second.tolist(), strict=True))
    return len(pairs) == len(np.unique(first)) == len(np.unique(second))


def _outside_the_series(names: Sequence[str]) -> set[int]:
    """Where most names are one word with a number, as in f0, f1, f2, return the other columns."""
    stems = [re.sub(r"\d+", "0", name) for name in names]
    counts = Counter(stems)
    alone = {column for column, stem in enumerate(stems) if counts[stem] == 1}
    return alone if 2 * len(alone) < len(names) else set()


def _unlike_the_others(X: Features) -> set[int]:
    """Return the first or last column, if it is spread like classes and its neighbours are not."""
    rows, width = X.shape
    if width == 1:
        return set()
    lowest, highest = X.min(axis=0), X.max(axis=0)
    found = set()
    for column in (0, width - 1):
        same_range = (lowest == lowest[column]) & (highest == highest[column])
        _, counts = np.unique(X[:, column], return_counts=True)
        repeated = 2 * len(counts) <= rows
        even = counts.min() >= _RAREST_CLASS * counts.mean()
        no_gaps = len(counts) == highest[column] - lowest[column] + 1
        if repeated and even and no_gaps and 2 * same_range.sum() <= width:
            found.add(column)
    return found
