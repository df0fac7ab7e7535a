"""Reading the files of one command, whatever their formats, into layers and labels."""

import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from collapsetheory._core.checks import shown
from collapsetheory._core.errors import InputError
from collapsetheory.cli.console import listed
from collapsetheory.cli.features import matching, numpy_files, stray_classes
from collapsetheory.cli.features.label_tables import read_label_table
from collapsetheory.cli.features.reading import Reading
from collapsetheory.cli.features.samples import UNNAMED, FeatureFile, SavedArray
from collapsetheory.cli.features.tables import read_table

_PICKLE_SUFFIXES = (".pt", ".pth", ".pkl", ".pickle")


class Saved(NamedTuple):
    """Files of features whose rows are in one order, and the labels of those rows if known."""

    files: list[FeatureFile]
    labels: SavedArray | None


def read_features(paths: Sequence[Path], reading: Reading, label_file: Path | None = None) -> Saved:
    """Read files that describe the same samples. `label_file` overrides any labels in them."""
    files = [_read_file(path, reading) for path in paths]
    if label_file is not None:
        files.append(_read_labels(label_file, files[0].count, reading))
    _check_named(files, reading)
    files = matching.in_one_order(files, reading)
    labels = matching.shared_labels(files[: len(paths)])
    if label_file is not None:
        labels = files.pop().labels
    if not reading.integer_features:
        stray_classes.refuse_repeated(files, labels, reading)
    return Saved(files, labels)


def read_weights(path: Path, reading: Reading) -> SavedArray:
    """Read a file that holds one matrix or vector of a classifier."""
    plain = Reading(integer_features=True, decimal=reading.decimal)
    arrays = list(_read_file(path, plain).layers.values())
    if len(arrays) != 1:
        raise InputError(f"{path} must hold one array, got {len(arrays)}")
    return arrays[0]


def named_layers(files: Sequence[FeatureFile], reading: Reading) -> dict[str, SavedArray]:
    """Return the layers that the user has chosen, or all, under the names that a table shows.

    A lone array is named after its file. With several files, an array is ``file:array``.
    """
    stems = [file.path.stem for file in files]
    available = {}
    for file in files:
        title = _printable(file.path.stem if stems.count(file.path.stem) == 1 else str(file.path))
        for name in file.layers:
            if name == UNNAMED:
                available[title] = (file, name)
            else:
                available[f"{title}:{name}" if len(files) > 1 else name] = (file, name)
    layers = {}
    for title in reading.layers or available:
        if title not in available:
            raise InputError(f"there is no layer {shown(title)} among {', '.join(available)}")
        file, name = available[title]
        if not file.is_table and not reading.integer_features:
            stray_classes.refuse_in_array(file, name, reading)
        layers[title] = file.layers[name]
    return layers


def _read_file(path: Path, reading: Reading) -> FeatureFile:
    if not _is_numpy(path):
        return read_table(path, reading)
    file = numpy_files.sort_arrays(path, numpy_files.load_numpy(path), reading)
    if not file.layers:
        raise InputError(f"{path} must hold features, got none")
    return file


def _read_labels(path: Path, count: int, reading: Reading) -> FeatureFile:
    if not _is_numpy(path):
        return read_label_table(path, count, reading.without_bare_numbers())
    file = numpy_files.sort_arrays(path, numpy_files.load_numpy(path), reading)
    if file.labels is not None:
        return replace(file, layers={})
    if len(file.layers) != 1:
        names = listed(list(file.layers))
        raise InputError(f"{path} must have an array called 'labels', got {names or 'none'}")
    (labels,) = file.layers.values()
    return replace(file, layers={}, labels=labels)


def _check_named(files: Sequence[FeatureFile], reading: Reading) -> None:
    """Raise if the user has named a column or an array that none of the files has."""
    for name in reading.named:
        if not any(name in file.found for file in files):
            first = files[0]
            present = first.columns or [layer for layer in first.layers if layer != UNNAMED]
            hint = f"; {first.path} has {listed(present)}" if present else ""
            no_file = f", and there is no file {name}" if name == reading.labels else ""
            raise InputError(f"no column or array is called {shown(name)}{no_file}{hint}")


def _printable(file_name: str) -> str:
    """A file's name can hold bytes that are no characters, which no table or figure takes."""
    return file_name.encode(errors="backslashreplace").decode()


def _is_numpy(path: Path) -> bool:
    """Whether a file is numpy's rather than text. A third kind is refused."""
    if not path.is_file():
        raise InputError(f"{path} must be a file, but there is none")
    if path.suffix.lower() in numpy_files.SUFFIXES:
        return True
    if path.suffix.lower() in _PICKLE_SUFFIXES or zipfile.is_zipfile(path):
        raise InputError(
            f"{path} must be .npy, .npz or CSV. Pickles and workbooks are not read: "
            "save tensors with numpy.savez, and a sheet as CSV"
        )
    return False
