"""Refusing classes and ids that were saved among the features.

One column of classes can outweigh hundreds of activations: two independent layers that share it
have a CKA near 1. Its name is no guide, as it may have any or none, and its values cannot settle
the matter, as a feature can be a small whole number. So a column that looks like classes is neither
used nor dropped, and the message says what to pass for each case.
"""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from collapsetheory._core.checks import shown
from collapsetheory._core.errors import InputError
from collapsetheory.cli.console import listed
from collapsetheory.cli.features import whole_numbers
from collapsetheory.cli.features.arrays import is_vector
from collapsetheory.cli.features.reading import Reading
from collapsetheory.cli.features.samples import UNNAMED, FeatureFile, SavedArray
from collapsetheory.cli.features.whole_numbers import Features, group_alike

# Labels are stacked before the features or after them: these columns, each with its neighbour.
_EDGES = {0: 1, -1: -2}


def refuse_in_table(path: Path, X: Features, names: Sequence[str], reading: Reading) -> None:
    """Raise if a table's features include columns that count the rows, or look like classes."""
    counters = [names[column] for column in whole_numbers.row_counters(X)]
    if counters:
        arguments = " ".join(reading.argument(path, name) for name in counters)
        raise InputError(
            f"{path}: column {shown(counters[0])} counts the rows, so it cannot be a feature; "
            f"add --ignore {arguments}"
        )
    if not reading.integer_features:
        suspects = [names[column] for column in whole_numbers.class_columns(X, names)]
        if suspects:
            raise _columns_error(path, suspects, reading)


def refuse_in_array(file: FeatureFile, name: str, reading: Reading) -> None:
    """Raise if an array looks like labels, or as if labels had been stacked beside it.

    Its inner columns are left alone: saturated and half-precision neurons can be whole numbers.
    """
    layer = file.layers[name]
    if name != UNNAMED and is_vector(layer) and _looks_like_classes(layer.ravel()):
        raise InputError(
            f"{file.path}: the array {shown(name)} looks like classes or ids; "
            f"{reading.advice_on_classes(file.path, name)}"
        )
    if _is_matrix(layer):
        for edge in _EDGES:
            if _looks_like_classes(layer[:, edge]) and whole_numbers.has_fractions(layer):
                raise _edge_error(file, name, edge, reading)


def refuse_repeated(
    files: Sequence[FeatureFile], labels: SavedArray | None, reading: Reading
) -> None:
    """Raise if an outer column repeats the labels or another file's, and its neighbour does not.

    This finds classes among features that are whole numbers of the same size.
    """
    matrices = [file for file in files if UNNAMED in file.layers]
    matrices = [file for file in matrices if _is_matrix(file.layers[UNNAMED])]
    for edge in _EDGES:
        suspects = [file for file in matrices if _looks_like_classes(file.layers[UNNAMED][:, edge])]
        for file in suspects:
            if labels is not None and _only_edge_has_labels(file.layers[UNNAMED], edge, labels):
                raise _edge_error(file, UNNAMED, edge, reading)
        for file, other in combinations(suspects, 2):
            if _only_edge_is_shared(file.layers[UNNAMED], other.layers[UNNAMED], edge):
                raise _edge_error(file, UNNAMED, edge, reading)


def _is_matrix(array: SavedArray) -> bool:
    return array.ndim == 2 and array.shape[1] > 1 and array.dtype.kind in "iuf"


def _looks_like_classes(vector: SavedArray) -> bool:
    if vector.dtype.kind not in "biufUS":
        return False
    return not whole_numbers.has_fractions(vector) and whole_numbers.varies(vector)


def _only_edge_has_labels(X: SavedArray, edge: int, labels: SavedArray) -> bool:
    if labels.size != len(X):
        return False
    vector = labels.ravel()
    return group_alike(X[:, edge], vector) and not group_alike(X[:, _EDGES[edge]], vector)


def _only_edge_is_shared(X: SavedArray, Y: SavedArray, edge: int) -> bool:
    inner = _EDGES[edge]
    return np.array_equal(X[:, edge], Y[:, edge]) and not np.array_equal(X[:, inner], Y[:, inner])


def _columns_error(path: Path, names: Sequence[str], reading: Reading) -> InputError:
    others = f" (as do {listed(names[1:])})" if len(names) > 1 else ""
    return InputError(
        f"{path}: column {shown(names[0])} holds whole numbers that look like classes or ids"
        f"{others}; {reading.advice_on_classes(path, names[0])}"
    )


def _edge_error(file: FeatureFile, name: str, edge: int, reading: Reading) -> InputError:
    if file.is_table(name):
        return _columns_error(file.path, [file.columns[edge]], reading)
    array = "the array" if name == UNNAMED else shown(name)
    return InputError(
        f"{file.path}: the {'first' if edge == 0 else 'last'} column of {array} holds whole "
        "numbers that look like classes or ids; save the features without it, or add "
        "--integer-features if it is a feature"
    )
