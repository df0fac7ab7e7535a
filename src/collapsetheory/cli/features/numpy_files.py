"""Reading .npy and .npz files, and telling their labels and ids from their layers."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from collapsetheory._core.archive import load_arrays
from collapsetheory._core.errors import InputError
from collapsetheory.cli.features.reading import Reading, name_within
from collapsetheory.cli.features.samples import (
    ID_NAMES,
    LABEL_NAMES,
    ROW_NUMBER_NAMES,
    SHORT_LABEL_NAME,
    UNNAMED,
    FeatureFile,
    SavedArray,
    first_called,
)

SUFFIXES = (".npy", ".npz")


def load_numpy(path: Path) -> dict[str, SavedArray]:
    """Return a file's arrays by name. That of an .npy file is `UNNAMED`, and stays on the disk."""
    if path.suffix.lower() == ".npz":
        return load_arrays(path)
    try:
        array = np.lib.format.open_memmap(path, mode="r")
        if array.offset + array.nbytes != path.stat().st_size:
            raise ValueError("it is longer than its header says")
    except Exception as error:  # on a damaged header, numpy raises a dozen unrelated types
        reason = str(error).partition("\n")[0].rstrip(".")  # later lines advise allowing pickles
        raise InputError(
            f"cannot read {path}: {reason}. It must be a complete .npy file of numbers or "
            "strings. Pickled objects are never loaded; save them with np.stack or astype"
        ) from None
    return {UNNAMED: np.asarray(array)}


def sort_arrays(path: Path, arrays: Mapping[str, SavedArray], reading: Reading) -> FeatureFile:
    """Give each array the role that the user gave it, or else the one that its name suggests."""

    def array_called(wanted: str | None) -> str | None:
        name = name_within(path, wanted or UNNAMED)
        return name if name != UNNAMED and name in arrays else None

    ignored = {name for name in map(array_called, reading.ignore) if name is not None}
    vectors = [name for name in arrays if name != UNNAMED and is_vector(arrays[name])]
    labels = array_called(reading.labels) or _usual_labels(arrays, ignored)
    ids = array_called(reading.ids) or first_called(vectors, ID_NAMES)
    left_out = ignored | {name for name in vectors if name.lower() in ROW_NUMBER_NAMES}
    return FeatureFile(
        path,
        layers={name: arrays[name] for name in arrays if name not in (labels, ids, *left_out)},
        labels=None if labels is None else arrays[labels],
        ids=None if ids is None else arrays[ids].ravel(),
        left_out={name: arrays[name].ravel() for name in vectors if name in left_out},
        found=frozenset(filter(array_called, reading.named)),
    )


def is_vector(array: SavedArray) -> bool:
    """Whether an array has one value for each sample, as labels and ids do."""
    return array.squeeze().ndim == 1


def _is_one_hot(array: SavedArray) -> bool:
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        return False
    ones = np.count_nonzero(array == 1, axis=1)
    return bool((ones == 1).all()) and np.count_nonzero(array) == len(array)


def _usual_labels(arrays: Mapping[str, SavedArray], ignored: set[str]) -> str | None:
    """A matrix called "y" or "target" is a layer, unless it is one-hot."""
    usual_names = (*LABEL_NAMES, SHORT_LABEL_NAME)
    candidates = [
        name
        for name, array in arrays.items()
        if name.lower() in usual_names
        and name not in ignored
        and (name == "labels" or is_vector(array) or _is_one_hot(array))
    ]
    return first_called(candidates, usual_names)
