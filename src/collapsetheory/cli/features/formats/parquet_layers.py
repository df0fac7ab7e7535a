"""Which columns of a Parquet file are layers.

A column of lists is a layer, like an array of an .npz file. The columns of single numbers are one
layer together, like those of a text table.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from collapsetheory._core.checks import shown
from collapsetheory._core.errors import InputError
from collapsetheory.cli.console import listed, note
from collapsetheory.cli.features import stray_classes
from collapsetheory.cli.features.arrays import sort_arrays
from collapsetheory.cli.features.cells import as_labels, as_number
from collapsetheory.cli.features.columns import is_coordinate
from collapsetheory.cli.features.formats.entries import ColumnKind, Entries
from collapsetheory.cli.features.reading import Reading
from collapsetheory.cli.features.samples import (
    SHORT_LABEL_NAME,
    UNNAMED,
    FeatureFile,
    SavedArray,
    first_called,
)
from collapsetheory.cli.features.whole_numbers import Features, has_fractions


def sort_columns(path: Path, entries: Entries, reading: Reading) -> FeatureFile:
    """Give each column its role, and say on standard error which are features."""
    file = sort_arrays(path, entries, reading, never_labels=_coordinates(entries))
    kinds = {name: entries.columns[name] for name in (*file.layers, *file.unreadable)}
    lists = [name for name in kinds if kinds[name] is ColumnKind.LISTS]
    single = [name for name in kinds if name not in lists]
    # Beside lists of features stand captions, file names and counts, which no layer would miss.
    notes = [name for name in single if lists and kinds[name] is ColumnKind.OTHER]
    single = [name for name in single if name not in notes]
    for name in single:
        if name in file.unreadable:
            is_feature = kinds[name] is ColumnKind.FLOATS  # leaving it out would change the layer
            advice = "" if is_feature else reading.advice_on_ignoring(path, name)
            raise file.unreadable[name].error(path, name, advice)

    layers = {name: file.layers[name] for name in lists if name in file.layers}
    parts = [f"layers in the columns {listed(lists)}"] if lists else []
    if single:
        X = _side_by_side(path, {name: file.layers[name] for name in single}, reading)
        layers[UNNAMED] = X
        parts.append(f"{len(X):,} samples × {len(single):,} features in single columns")
    if file.left_out or notes:
        parts.append(f"{listed([*file.left_out, *notes])} left out")
    if parts:
        note(f"{path}: {'; '.join(parts)}")
    return replace(
        with_tidy_labels(file),
        layers=layers,
        left_out={name: file.layers[name] for name in notes if name in file.layers}
        | dict(file.left_out),
        unreadable={name: file.unreadable[name] for name in lists if name in file.unreadable},
        columns=single,
    )


def with_tidy_labels(file: FeatureFile) -> FeatureFile:
    """Read a column of class names as a text table's, since people type those too."""
    if file.labels is None or file.labels.dtype.kind != "U" or file.labels.ndim != 1:
        return file
    rows = range(1, len(file.labels) + 1)
    return replace(file, labels=as_labels(file.path, rows, file.labels.tolist(), unit="row"))


def _coordinates(entries: Entries) -> list[str]:
    """Return any column that has the short name of labels, but is a feature."""
    single = [name for name, kind in entries.columns.items() if kind is not ColumnKind.LISTS]
    name = first_called(single, [SHORT_LABEL_NAME])
    if name is None:
        return []
    column = entries.by_name[name]
    fractional = isinstance(column, np.ndarray) and has_fractions(column)
    return [name] if is_coordinate(single, fractional) else []


def _side_by_side(path: Path, columns: Mapping[str, SavedArray], reading: Reading) -> Features:
    """Return columns as one layer, if each is finite numbers that do not look like classes."""
    for name, column in columns.items():
        if column.dtype.kind not in "biuf":
            text = str(column[0])
            is_name = as_number(text) is None
            advice = reading.advice_on_others(path, name) if is_name else "save it as numbers"
            raise InputError(
                f"{path}, column {shown(name)}: a feature must be a finite number, got the text "
                f"{shown(text)}; {advice}"
            )
        finite = np.isfinite(column)
        if not finite.all():
            row = int(finite.argmin())
            raise InputError(
                f"{path}, row {row + 1:,}, column {shown(name)}: a feature must be a finite "
                f"number, got {column[row]}; drop that row"
            )
    stacked = np.array(list(columns.values())).T
    X: Features = stacked if stacked.dtype.kind == "f" else stacked.astype(float)
    stray_classes.refuse_in_table(path, X, list(columns), reading)
    return X
