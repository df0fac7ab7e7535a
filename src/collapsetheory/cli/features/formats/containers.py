"""Taking nested dictionaries and lists of tensors apart, into named arrays.

An array's name is the keys that lead to it, joined by dots. A list can hold a layer's batches, its
samples, or several layers. Shapes tell these apart, unless all are equal. Then the number of the
file's labels or ids must, or the user: layers that were joined as batches give a wrong number.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias, TypeGuard

import numpy as np

from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import as_array
from collapsetheory.cli.console import listed, note
from collapsetheory.cli.features.formats.entries import Entry, distinctly_named, first_sentence
from collapsetheory.cli.features.reading import ListItems
from collapsetheory.cli.features.samples import (
    ID_NAMES,
    LABEL_NAMES,
    UNNAMED,
    SavedArray,
    Unreadable,
    described,
)
from collapsetheory.cli.features.whole_numbers import has_fractions

# What a container holds at its ends. A list of arrays is yet to be joined or numbered.
_Leaf: TypeAlias = Entry | list[SavedArray] | None

_PYTHON_SCALARS = (int, float, str)
_FEWEST_BYTES_OF_A_FLOAT = 2  # the measures cannot tell a coarser type's rounding from features


def unpacked(path: Path, content: object, lists: ListItems | None) -> dict[str, Entry]:
    """Return the arrays in `content` by name. `lists` is what the user says that lists hold."""
    try:
        leaves = list(_leaves(UNNAMED, content))
    except RecursionError:
        raise InputError(f"{path} must hold tensors, got containers nested without end") from None
    settings = [name for name, leaf in leaves if leaf is None and name != UNNAMED]
    if settings:
        note(f"{path}: left out, as they are not arrays: {listed(settings)}")

    counts = {_count_of_labels(name, leaf) for name, leaf in leaves}
    entries: list[tuple[str, Entry]] = []
    for name, leaf in leaves:
        if isinstance(leaf, list):
            entries += _from_list(path, name, leaf, _items_of(leaf, lists, counts))
        elif leaf is not None:
            entries.append((name, leaf))
    return distinctly_named(path, entries)


def _leaves(name: str, value: object) -> Iterator[tuple[str, _Leaf]]:
    """Yield each array or list of arrays in `value`, and None for a setting such as an epoch."""
    if _is_list(value) and value:
        value = _fields_of_records(value) or value
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _leaves(_within(name, key), item)
        return
    whole = _as_entry(value)
    if whole is None and _is_list(value) and value:
        items = [_as_entry(item) for item in value]
        arrays = [item for item in items if isinstance(item, np.ndarray)]
        if len(arrays) < len(items):
            yield from _leaves(name, dict(enumerate(value)))
        else:
            yield name, arrays
    elif isinstance(whole, np.ndarray) and whole.ndim == 0:
        yield name, None
    else:
        yield name, whole


def _is_list(value: object) -> TypeGuard[Sequence[object]]:
    return isinstance(value, list | tuple)


def _within(name: str, key: object) -> str:
    return str(key) if name == UNNAMED else f"{name}.{key}"


def _as_entry(value: object) -> Entry | None:
    """Return a tensor, or a flat list of numbers or of names, as an array. Otherwise, None."""
    import torch

    if isinstance(value, _PYTHON_SCALARS):
        return np.array(value)
    if _is_list(value) and value and all(isinstance(item, _PYTHON_SCALARS) for item in value):
        return np.array(value)
    if not isinstance(value, torch.Tensor):
        return None
    if value.is_floating_point() and value.element_size() < _FEWEST_BYTES_OF_A_FLOAT:
        return Unreadable(f"must have floats of 16 bits or more, got {value.dtype}")
    try:
        return as_array("a tensor", value)
    except (RuntimeError, TypeError) as error:  # such as a quantised, nested or meta tensor
        return Unreadable(f"must be a plain tensor ({first_sentence(error)})")


def _fields_of_records(items: Sequence[object]) -> dict[object, list[object]] | None:
    """Turn a list of like records, such as (features, labels) of each batch, into one of lists."""
    records = [record for record in map(_as_record, items) if record is not None]
    if len(records) < len(items) or any(record.keys() != records[0].keys() for record in records):
        return None
    return {key: [record[key] for record in records] for key in records[0]}


def _as_record(value: object) -> Mapping[object, object] | None:
    """A list is a record only if its fields differ in their axes, as a loader's [x, y] do."""
    if isinstance(value, Mapping):
        return value
    if not _is_list(value):
        return None
    axes = {getattr(field, "ndim", None) for field in value}
    has_tensors = bool(axes - {None})
    if has_tensors and (isinstance(value, tuple) or len(axes) > 1):
        return dict(enumerate(value))
    return None


def _count_of_labels(name: str, leaf: _Leaf) -> int | None:
    """Return the length of what looks like labels or ids. Each batch's loss or number does not."""
    arrays = [leaf] if isinstance(leaf, np.ndarray) else leaf
    if not isinstance(arrays, list) or any(array.ndim > 1 for array in arrays):
        return None
    values = np.hstack(arrays)
    if has_fractions(values):
        return None
    repeats = 1 < len(np.unique(values)) < len(values)
    return len(values) if repeats or name.lower() in (*LABEL_NAMES, *ID_NAMES) else None


def _rows_by_reading(arrays: Sequence[SavedArray]) -> dict[ListItems, int]:
    """Return what the shapes allow a list to hold, each with the number of samples it gives."""
    shapes = {array.shape for array in arrays}
    if () in shapes:
        return {"samples": len(arrays)} if len(shapes) == 1 else {}
    first = arrays[0]
    rows = sum(map(len, arrays))
    if len({shape[1:] for shape in shapes}) > 1:
        return {"layers": len(first)} if len({shape[0] for shape in shapes}) == 1 else {}
    if first.ndim == 1 and any(map(has_fractions, arrays)):  # features, and not labels or ids
        return {"samples": len(arrays)} if len(shapes) == 1 else {}
    if first.ndim == 1 or len(shapes) > 1 or 1 in (len(arrays), len(first)):
        return {"batches": rows}
    return {"batches": rows, "layers": len(first), "samples": len(arrays)}


def _items_of(
    arrays: Sequence[SavedArray], told: ListItems | None, counts: Collection[int | None]
) -> ListItems | Unreadable:
    """Decide what a list holds, given the `counts` of the file's labels and ids."""
    readings = _rows_by_reading(arrays)
    if told == "layers" and all(array.ndim > 1 for array in arrays):
        return told
    if told in readings:
        return told
    if not readings:
        first = arrays[0].shape
        other = next(array.shape for array in arrays if array.shape != first)
        return Unreadable(
            f"must be batches of one shape but for their length, got {first} and {other}; "
            "pad or pool them"
        )
    fitting = [items for items, rows in readings.items() if len(readings) == 1 or rows in counts]
    if len(fitting) == 1:
        return fitting[0]
    return Unreadable(
        f"is {len(arrays):,} tensors of shape {arrays[0].shape}, which could be batches, layers "
        "or samples; say which, as in --lists batches"
    )


def _from_list(
    path: Path, name: str, arrays: list[SavedArray], items: ListItems | Unreadable
) -> list[tuple[str, Entry]]:
    """Join or number the arrays of a list, and say so where they hold features."""
    if isinstance(items, Unreadable):
        return [(name, items)]
    if arrays[0].ndim > 1:
        doubt = " (see --lists)" if len(_rows_by_reading(arrays)) > 1 else ""
        note(f"{path}: {described(name)} is read as {len(arrays):,} {items}{doubt}")
    if items == "layers":
        return [(_within(name, number), array) for number, array in enumerate(arrays)]
    return [(name, np.concatenate(arrays) if items == "batches" else np.stack(arrays))]
