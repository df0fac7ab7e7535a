"""Reading the files of one command, whatever their formats, into layers and labels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from collapsetheory._core.checks import shown
from collapsetheory._core.errors import InputError
from collapsetheory.cli.console import listed
from collapsetheory.cli.features import matching, stray_classes
from collapsetheory.cli.features.arrays import sort_arrays
from collapsetheory.cli.features.formats.parquet_layers import sort_columns, with_tidy_labels
from collapsetheory.cli.features.formats.registry import load_entries
from collapsetheory.cli.features.label_tables import read_label_table
from collapsetheory.cli.features.reading import Reading
from collapsetheory.cli.features.samples import UNNAMED, FeatureFile, SavedArray
from collapsetheory.cli.features.tables import read_table


class Saved(NamedTuple):
    """Files of features whose rows are in one order, and the labels of those rows if known."""

    files: list[FeatureFile]
    labels: SavedArray | None


def read_features(paths: Sequence[Path], reading: Reading, label_file: Path | None = None) -> Saved:
    """Read files that describe the same samples. `label_file` overrides any labels in them."""
    if label_file is not None and reading.lists is None:
        reading = replace(reading, lists="batches")  # the number of labels shows if they are not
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


def read_outside(
    paths: Sequence[Path], inside: Sequence[FeatureFile], reading: Reading
) -> dict[str, SavedArray]:
    """Read the layers of `inside` on other data, from a file for each of those, by their names."""
    if len(paths) != len(inside):
        raise InputError(
            f"--outside must name a file for each of the {len(inside)} of features, "
            f"got {len(paths)}"
        )
    return _chosen_layers([_read_file(path, reading) for path in paths], _titles(inside), reading)


def file_and_array(argument: Path) -> tuple[Path, str | None]:
    """Split ``FILE:ARRAY``, unless a file has that whole name."""
    file, _, name = str(argument).rpartition(":")
    return (Path(file), name) if file and not argument.exists() else (argument, None)


def read_weights(argument: Path, reading: Reading) -> SavedArray:
    """Read one matrix or vector of a classifier, from ``FILE`` or ``FILE:ARRAY``."""
    path, name = file_and_array(argument)
    chosen = () if name is None else (name,)
    plain = Reading(
        layers=chosen, integer_features=True, decimal=reading.decimal, lists=reading.lists
    )
    arrays = named_layers([_read_file(path, plain)], plain)
    if len(arrays) != 1:
        raise InputError(
            f"{path} must hold one array, got {len(arrays)}: {listed(list(arrays))}; "
            f"name one, as in {path}:{max(arrays, key=lambda one: arrays[one].ndim)}"
        )
    return next(iter(arrays.values()))


def named_layers(files: Sequence[FeatureFile], reading: Reading) -> dict[str, SavedArray]:
    """Return the layers that the user has chosen, or all, under the names that a table shows.

    A lone array is named after its file. With several files, an array is ``file:array``.
    """
    return _chosen_layers(files, _titles(files), reading)


def _titles(files: Sequence[FeatureFile]) -> list[str]:
    """A file goes by its stem, unless another has the same."""
    stems = [file.path.stem for file in files]
    return [
        _printable(stem if stems.count(stem) == 1 else str(file.path))
        for stem, file in zip(stems, files, strict=True)
    ]


def _chosen_layers(
    files: Sequence[FeatureFile], titles: Sequence[str], reading: Reading
) -> dict[str, SavedArray]:
    available = {}
    for title, file in zip(titles, files, strict=True):
        for name in (*file.layers, *file.unreadable):
            if name == UNNAMED:
                available[title] = (file, name)
            else:
                available[f"{title}:{name}" if len(files) > 1 else name] = (file, name)
    layers = {}
    for title in reading.layers or available:
        if title not in available:
            raise InputError(f"there is no layer {shown(title)} among {', '.join(available)}")
        file, name = available[title]
        if name in file.unreadable:
            advice = reading.advice_on_ignoring(file.path, name)
            raise file.unreadable[name].error(file.path, name, advice)
        if not file.is_table(name) and not reading.integer_features:
            stray_classes.refuse_in_array(file, name, reading)
        layers[title] = file.layers[name]
    return layers


def _read_file(path: Path, reading: Reading) -> FeatureFile:
    entries = load_entries(path, reading.lists)
    if entries is None:
        return read_table(path, reading)
    sort = sort_columns if entries.columns else sort_arrays
    file = sort(path, entries, reading)
    if not file.layers and not file.unreadable:
        raise InputError(f"{path} must hold features, got none")
    return file


def _read_labels(path: Path, count: int, reading: Reading) -> FeatureFile:
    entries = load_entries(path, lists="batches")
    if entries is None:
        return read_label_table(path, count, reading.without_bare_numbers())
    if entries.columns:
        file = sort_arrays(path, entries, reading.without_bare_numbers())
        return with_tidy_labels(_labels_alone(file, reading))
    return _labels_alone(sort_arrays(path, entries, reading), reading)


def _labels_alone(file: FeatureFile, reading: Reading) -> FeatureFile:
    """Return a binary file without layers. Its only array is the labels, whatever its name."""
    path = file.path
    if file.labels is not None:
        return replace(file, layers={})
    for name, unreadable in file.unreadable.items():  # it may be the labels
        raise unreadable.error(path, name, reading.advice_on_ignoring(path, name))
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
            present = [*(layer for layer in first.layers if layer != UNNAMED), *first.columns]
            hint = f"; {first.path} has {listed(present)}" if present else ""
            no_file = f", and there is no file {name}" if name == reading.labels else ""
            raise InputError(f"no column or array is called {shown(name)}{no_file}{hint}")


def _printable(file_name: str) -> str:
    """A file's name can hold bytes that are no characters, which no table or figure takes."""
    return file_name.encode(errors="backslashreplace").decode()
