"""Plain data: the values that a job's file gives back exactly as they were written."""

from collections.abc import Hashable, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from collapsetheory._core.errors import InputError

Scalar: TypeAlias = bool | int | float | str | None
Plain: TypeAlias = "Scalar | NDArray[np.generic] | list[Plain] | dict[Hashable, Plain]"

# Other subclasses of an array carry a meaning that a file would drop, such as a mask or a unit.
_ARRAY_TYPES = (np.ndarray, np.memmap)


def plain_copy(value: object) -> Plain:
    """Return a copy of `value` as its file will give it back, or refuse it.

    Tuples become lists, and numpy's scalars and subclasses of Python's types become those types.
    A worker sends this copy in place of a result, since it can always be pickled.
    """
    if isinstance(value, list | tuple):
        return [plain_copy(item) for item in value]
    if isinstance(value, Mapping):
        return {_plain_key(key): plain_copy(item) for key, item in value.items()}
    if isinstance(value, np.ndarray) and type(value) in _ARRAY_TYPES and not value.dtype.hasobject:
        return np.array(value)
    return _plain_scalar(value)


def _plain_key(key: object) -> Hashable:
    if isinstance(key, tuple):
        return tuple(_plain_key(part) for part in key)
    return _plain_scalar(key)


def _plain_scalar(value: object) -> Scalar:
    # numpy counts a span of time as a number, and `item` would drop its unit.
    if isinstance(value, np.number | np.bool_) and not isinstance(value, np.timedelta64):
        value = value.item()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return float(value)
    if isinstance(value, str):
        return str.__str__(value)  # str() would give an enum's name in place of its text
    raise InputError(
        "a job and its result must hold only real numbers, strings and plain numpy arrays, nested "
        f"in lists and dictionaries, got {type(value).__name__}; convert it to one of those"
    )
