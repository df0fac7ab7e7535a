"""Telling the labels and ids of a binary file from its layers."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

from collapsetheory.cli.features.formats.entries import Entries, Entry
from collapsetheory.cli.features.reading import Reading, name_within
from collapsetheory.cli.features.samples import (
    ID_NAMES,
    LABEL_NAMES,
    ROW_NUMBER_NAMES,
    SHORT_LABEL_NAME,
    UNNAMED,
    FeatureFile,
    SavedArray,
    Unreadable,
    first_called,
)


def sort_arrays(
    path: Path, entries: Entries, reading: Reading, never_labels: Collection[str] = ()
) -> FeatureFile:
    """Give each array the role that the user gave it, or else the one that its name suggests.

    Those in `never_labels` are not the labels, unless the user says so.
    """
    by_name = entries.by_name
    arrays = {name: entry for name, entry in by_name.items() if isinstance(entry, np.ndarray)}
    faults = {name: entry for name, entry in by_name.items() if isinstance(entry, Unreadable)}

    def array_called(wanted: str | None) -> str | None:
        if wanted is None:
            return None
        name = name_within(path, wanted)
        if name != UNNAMED and name in by_name:
            return name
        numbered = {str(number): column for number, column in enumerate(entries.columns, 1)}
        return numbered.get(name)

    ignored = {name for name in map(array_called, reading.ignore) if name is not None}
    vectors = [name for name in arrays if name != UNNAMED and is_vector(arrays[name])]
    labels = array_called(reading.labels) or _usual_labels(by_name, {*ignored, *never_labels})
    unread = [name for name in faults if name not in ignored]
    ids = array_called(reading.ids) or first_called([*vectors, *unread], ID_NAMES)
    for name in (labels, ids):
        if name is not None and name in faults:
            raise faults[name].error(path, name)
    row_numbers = {name for name in vectors if name.lower() in ROW_NUMBER_NAMES}
    left_out = ignored | row_numbers | (entries.row_names - {labels, ids})
    return FeatureFile(
        path,
        layers={name: arrays[name] for name in arrays if name not in (labels, ids, *left_out)},
        labels=None if labels is None else arrays[labels],
        ids=None if ids is None else arrays[ids].ravel(),
        left_out={name: arrays[name].ravel() for name in vectors if name in left_out},
        found=frozenset(filter(array_called, reading.named)),
        unreadable={name: faults[name] for name in faults if name not in left_out},
    )


def is_vector(array: SavedArray) -> bool:
    """Whether an array has one value for each sample, as labels and ids do."""
    return array.squeeze().ndim == 1


def _is_one_hot(array: SavedArray) -> bool:
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        return False
    ones = np.count_nonzero(array == 1, axis=1)
    return bool((ones == 1).all()) and np.count_nonzero(array) == len(array)


def _usual_labels(entries: Mapping[str, Entry], excluded: Collection[str]) -> str | None:
    """A matrix called "y" or "target" is a layer, unless it is one-hot."""
    usual_names = (*LABEL_NAMES, SHORT_LABEL_NAME)
    candidates = [
        name
        for name, entry in entries.items()
        if name.lower() in usual_names
        and name not in excluded
        and (
            name == "labels"
            or isinstance(entry, Unreadable)
            or is_vector(entry)
            or _is_one_hot(entry)
        )
    ]
    return first_called(candidates, usual_names)
