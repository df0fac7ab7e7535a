"""Reading labels. The classes are the labels present, but for the one that means "ignore"."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from collapsetheory._core.arrays import IGNORED_LABEL, BoolArray, FloatArray
from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import as_array

Labels: TypeAlias = ArrayLike | Sequence[int] | Sequence[str]
# Whole numbers, booleans or strings.
LabelVector: TypeAlias = Annotated[NDArray[np.generic], "sample"]

"""The label of a sample that has no class, as in torch's losses. Such samples are left out."""

_IGNORED_AS_TEXT = (str(IGNORED_LABEL), str(float(IGNORED_LABEL)))
_EXACT_WHOLE_NUMBERS = np.float64(2**53)  # above this, a float does not tell neighbours apart


def classes_of(labels: Labels) -> LabelVector:
    """The classes that the measures find in these labels, in the order of the class means.

    Examples:
        >>> classes_of([7, -100, 2, 7]).tolist()
        [2, 7]
    """
    vector = label_vector(labels)
    return np.unique(vector[has_class(vector)])


def has_class(labels: LabelVector) -> Annotated[BoolArray, "sample"]:
    """Which samples count: all but those labelled `IGNORED_LABEL`, as a number or as text."""
    if _is_text(labels):
        return ~np.isin(labels, np.array(_IGNORED_AS_TEXT, labels.dtype.kind))
    return np.asarray(labels != IGNORED_LABEL)


def label_vector(labels: object) -> LabelVector:
    """Return one whole number or string for each sample."""
    array = as_array("labels", labels)
    if array.dtype.kind == "T" or (array.dtype.kind == "U" and not isinstance(labels, np.ndarray)):
        array = np.asarray(labels, dtype=object)  # numpy turns whatever is among strings into one
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(
            f"labels must be one class for each sample, got shape {array.shape}{_advice(array)}"
        )
    if array.dtype.hasobject and len({isinstance(label, str) for label in array}) == 1:
        array = as_array("labels", array.tolist())
    if array.ndim != 1 or array.dtype.kind not in "biufUS":
        raise InputError(
            "labels must be all whole numbers or all strings, none missing, "
            f"got dtype {array.dtype}"
        )
    if array.dtype.kind == "f":
        return _whole_numbers(array.astype(float))
    if _is_text(array):
        _check_none_missing(array)
    return array


def _is_text(labels: LabelVector) -> bool:
    return labels.dtype.kind in "US"


def _advice(labels: NDArray[np.generic]) -> str:
    """What to pass in place of labels with several axes. Their argmax is right only if one-hot."""
    if labels.ndim < 2:
        return ""
    advice = (
        ". If each token or pixel has a label, make each one a sample: pass spatial='positions', "
        "or labels.reshape(-1) and features with one row for each of those, in the same order"
    )
    if labels.ndim == 2 and labels.dtype.kind in "biuf":
        only_zeros_and_ones = np.isin(labels, (0, 1)).all()
        if only_zeros_and_ones and np.all(np.count_nonzero(labels, axis=1) == 1):
            advice += ". If the columns are classes (one-hot), pass labels.argmax(1)"
    return advice


def _whole_numbers(labels: FloatArray) -> LabelVector:
    whole = (np.abs(labels) < _EXACT_WHOLE_NUMBERS) & (labels == np.round(labels))
    if not whole.all():
        index = int(whole.argmin())
        raise InputError(
            f"labels must be whole numbers or strings, got {labels[index]} at index {index}"
        )
    return labels.astype(int)


def _check_none_missing(labels: LabelVector) -> None:
    missing = np.flatnonzero(labels == np.array("nan", labels.dtype.kind))
    if missing.size:
        raise InputError(
            f"labels must have none missing, got 'nan' at index {missing[0]}; "
            "drop those samples, or rename the class if it is one"
        )
