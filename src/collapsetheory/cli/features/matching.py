"""Making sure that several files have the same samples in the same order.

Every measure pairs the rows of one file with those of another, and nothing in the features shows
when the pairs are wrong: a layer has a CKA near 0 with its own rows in another order. So ids put
the rows in order, and any other sign that the orders differ is an error.
"""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product
from typing import Annotated

import numpy as np

from collapsetheory._core.arrays import IntArray, TextArray
from collapsetheory._core.checks import shown
from collapsetheory._core.errors import InputError
from collapsetheory.cli.console import note
from collapsetheory.cli.features.cells import as_number
from collapsetheory.cli.features.reading import Reading
from collapsetheory.cli.features.samples import FeatureFile, SavedArray
from collapsetheory.cli.features.whole_numbers import group_alike

_EXACT_INTEGERS = 2**53  # a float holds every whole number below this
_BY_POSITION = "--keep-order if the rows match as they stand"


def in_one_order(files: Sequence[FeatureFile], reading: Reading) -> list[FeatureFile]:
    """Return the files with their rows in the order of the first that has ids."""
    if reading.keep_order:
        return list(files)
    with_ids = [file for file in files if file.ids is not None]
    ordered = []
    for file in files:
        if file.ids is None or file is with_ids[0]:
            ordered.append(file)
        else:
            ordered.append(_ordered_like(with_ids[0], file, files))
    with_clues = [file for file in ordered if file.left_out or file.ids is not None]
    for first, second in pairwise(with_clues):
        if first.ids is None or second.ids is None:
            _refuse_other_order(first, second)
    _warn_of_unknown_order(ordered)
    return ordered


def shared_labels(files: Sequence[FeatureFile]) -> SavedArray | None:
    """Return the labels of the first file that has any, if those of the others agree."""
    labelled = [(file.path, file.labels) for file in files if file.labels is not None]
    for (first, labels), (second, others) in pairwise(labelled):
        if not _same_classes(labels, others):
            raise InputError(
                f"{first} and {second} must have the same samples in the same order, but their "
                "labels differ; sort them alike, or give both a column called id"
            )
    return labelled[0][1] if labelled else None


def _ordered_like(
    model: FeatureFile, file: FeatureFile, files: Sequence[FeatureFile]
) -> FeatureFile:
    """Return `file` with its rows in the order of `model`'s ids."""
    assert model.ids is not None and file.ids is not None
    wanted = _spelled(model.ids)
    present = _spelled(file.ids)
    if np.array_equal(wanted, present):
        return file
    both = f"{model.path} and {file.path}"
    unmatched = np.setxor1d(wanted, present)
    if unmatched.size:
        raise InputError(
            f"{both} must have the same samples, but only one has the id "
            f"{shown(str(unmatched[0]))}; add {_BY_POSITION}"
        )
    if not (_all_distinct(wanted) and _all_distinct(present)):
        raise InputError(
            f"{both} differ in their ids, and some ids repeat; give both the same rows in one order"
        )
    for other in files:
        if other.ids is None:
            raise InputError(
                f"{both} have their ids in different orders, and {other.path} has no ids that "
                "say which order is its own; sort them alike"
            )
    note(f"{file.path}: rows put in the order of {model.path}, by their ids")
    row_of = {name: row for row, name in enumerate(present.tolist())}
    return _reordered(file, np.array([row_of[name] for name in wanted.tolist()]))


def _reordered(file: FeatureFile, order: Annotated[IntArray, "sample"]) -> FeatureFile:
    def rows(array: SavedArray) -> SavedArray:
        has_other_count = array.shape[:1] != order.shape  # such as a weight matrix in an .npz
        return array if has_other_count else array[order]

    return replace(
        file,
        layers={name: rows(layer) for name, layer in file.layers.items()},
        labels=None if file.labels is None else rows(file.labels),
        ids=None if file.ids is None else rows(file.ids),
        left_out={name: rows(column) for name, column in file.left_out.items()},
    )


def _refuse_other_order(first: FeatureFile, second: FeatureFile) -> None:
    """Raise if columns that are not features hold the same values in different orders.

    They need not name the samples, as a row number does not, so they cannot put the rows in order.
    """
    ours, theirs = _clues(first), _clues(second)
    # Two columns of one file can disagree, so one that has a namesake is held against that alone.
    namesakes = [(name, name) for name in ours if name in theirs]
    only_ours = [name for name in ours if name not in theirs]
    only_theirs = [name for name in theirs if name not in ours]
    for name, other in [*namesakes, *product(only_ours, only_theirs)]:
        if _is_rearrangement(ours[name], theirs[other]):
            column = shlex.quote(other if name == "id" else name)
            raise InputError(
                f"{first.path} and {second.path} must have the same samples in the same order, "
                f"but their columns {shown(name)} and {shown(other)} are in different orders; add "
                f"--ids {column} to match the rows by it, or {_BY_POSITION}"
            )


def _warn_of_unknown_order(files: Sequence[FeatureFile]) -> None:
    """Point out a file that looks shuffled beside one that has no ids.

    Both may have been shuffled alike, so this is no error.
    """
    shuffled = [file.path for file in files if file.ids is not None and not _ascend(file.ids)]
    unknown = [file.path for file in files if file.ids is None]
    if shuffled and unknown:
        note(
            f"warning: the ids of {shuffled[0]} are not in order, and {unknown[0]} has none, so "
            f"rows are matched by position; give both ids, or add {_BY_POSITION}"
        )


def _ascend(ids: SavedArray) -> bool:
    """Whether ids are sorted, with runs of digits read as numbers or as text."""
    names = _spelled(ids).tolist()
    longest = max(map(len, names), default=0)
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(longest), name) for name in names]
    return names == sorted(names) or padded == sorted(padded)


def _clues(file: FeatureFile) -> dict[str, TextArray]:
    """Return the columns that are neither features nor labels, by name."""
    columns = dict(file.left_out)
    if file.ids is not None:
        columns["id"] = file.ids
    return {name: _spelled(column) for name, column in columns.items()}


def _is_rearrangement(first: TextArray, second: TextArray) -> bool:
    return np.array_equal(np.sort(first), np.sort(second)) and not np.array_equal(first, second)


def _all_distinct(values: TextArray) -> bool:
    return len(np.unique(values)) == len(values)


def _same_classes(first: SavedArray, second: SavedArray) -> bool:
    """Whether labels agree. One file may name the classes that another numbers."""
    if first.size != second.size:  # other counts are for the measure to report
        return True
    ours, theirs = _spelled(first), _spelled(second)
    if np.array_equal(np.unique(ours), np.unique(theirs)):
        return np.array_equal(ours, theirs)
    return group_alike(ours, theirs)


def _spelled(values: SavedArray) -> Annotated[TextArray, "sample"]:
    """Return values as text in which 7, 7.0 and "007" are alike, whatever held them."""
    distinct, positions = np.unique(values.ravel(), return_inverse=True)
    return np.array([_spelling(value) for value in distinct.tolist()], dtype=str)[positions]


def _spelling(value: object) -> str:
    text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    number = as_number(text)
    if number is not None and abs(number) < _EXACT_INTEGERS:
        return repr(number).removesuffix(".0")
    return text
