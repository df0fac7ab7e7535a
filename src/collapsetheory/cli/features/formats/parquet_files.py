"""Reading the columns of a Parquet file. A column of lists becomes an array of more axes."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from collapsetheory._core.archive import MAX_UNPACKED_BYTES
from collapsetheory._core.errors import InputError, require
from collapsetheory.cli.features.formats.entries import (
    ColumnKind,
    Entries,
    Entry,
    distinctly_named,
    refusing_damage,
)
from collapsetheory.cli.features.samples import SavedArray, Unreadable

if TYPE_CHECKING:
    import pyarrow as pa
    import pyarrow.parquet as pq

_MOST_VALUES = MAX_UNPACKED_BYTES // np.dtype(np.float32).itemsize
# An array of text gives every row the room of the longest. No label or id is longer than this.
_MOST_CHARACTERS = 500
_UNNAMED_INDEX = "__index_level_0__"  # what pandas calls the column of an index without a name


def load_parquet(path: Path) -> Entries:
    """Return the file's columns. The fields of a struct are columns, named ``struct.field``."""
    require("pyarrow", "parquet")
    import pyarrow as pa
    import pyarrow.parquet as pq

    with refusing_damage(path, "a complete Parquet file"), path.open("rb") as source:
        file = pq.ParquetFile(source, page_checksum_verification=True)
        _check_size(path, file.metadata)
        table = file.read()
        indices = (table.schema.pandas_metadata or {}).get("index_columns", [])
        stored_indices = [index for index in indices if isinstance(index, str)]
        ranges = dict(_range_indices(indices, table))
        while any(map(pa.types.is_struct, table.schema.types)):
            table = table.flatten()
        columns = zip(table.column_names, map(_as_entry, table.columns), strict=True)
        by_name = distinctly_named(path, [*columns, *ranges.items()])
    kinds = {field.name: _kind(field.type) for field in table.schema}
    return Entries(by_name, kinds, frozenset([*stored_indices, *ranges]))


def _check_size(path: Path, metadata: "pq.FileMetaData") -> None:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    columns = range(metadata.num_columns)
    values = sum(group.column(column).num_values for group in groups for column in columns)
    if values > _MOST_VALUES:
        raise InputError(
            f"{path} must have at most {_MOST_VALUES:,} values, got {values:,}; save fewer columns"
        )
    if not metadata.num_rows:
        raise InputError(f"{path} must have rows, got none")


def _range_indices(indices: list[object], table: "pa.Table") -> Iterator[tuple[str, SavedArray]]:
    """Yield an index that pandas saved as a range, which shows that another file is shuffled."""
    for index in indices:
        if isinstance(index, dict):
            name = _UNNAMED_INDEX if index["name"] is None else str(index["name"])
            numbers = range(index["start"], index["stop"], index["step"])
            is_current = len(numbers) == table.num_rows  # it outlives a filter of the rows
            if is_current and name not in table.column_names:
                yield name, np.array(numbers)


def _kind(arrow_type: "pa.DataType") -> ColumnKind:
    import pyarrow as pa

    with_axes = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.FixedShapeTensorType)
    if type(arrow_type) in with_axes:  # a map's type is a subclass of the first
        return ColumnKind.LISTS
    is_real = pa.types.is_floating(arrow_type) or pa.types.is_decimal(arrow_type)
    return ColumnKind.FLOATS if is_real else ColumnKind.OTHER


def _as_entry(column: "pa.ChunkedArray") -> Entry:
    """Take off one level of lists after another, each of which is an axis."""
    import pyarrow as pa
    import pyarrow.compute as pc

    shape = [len(column)]
    values = column
    while True:
        if values.null_count:
            place = int(np.argmax(values.is_null().to_numpy()))
            row = np.unravel_index(place, shape)[0] + 1
            return Unreadable(f"must have no nulls, got one in row {row:,}; drop that row")
        if isinstance(values.type, pa.FixedShapeTensorType):
            tensors: SavedArray = values.combine_chunks().to_numpy_ndarray()
            return tensors.reshape(*shape, *tensors.shape[1:])
        if _kind(values.type) is not ColumnKind.LISTS:
            scalars = _scalars(values)
            return scalars if isinstance(scalars, Unreadable) else scalars.reshape(shape)
        lengths = pc.list_value_length(values).to_numpy()
        usual = int(np.bincount(lengths, minlength=1).argmax())
        if np.any(lengths != usual):
            place = int(np.argmax(lengths != usual))
            row = np.unravel_index(place, shape)[0] + 1
            return Unreadable(
                f"must have lists of one length, got {lengths[place]:,} in row {row:,} and "
                f"{usual:,} in others; pad or pool them"
            )
        if not usual:
            return Unreadable("must have values, got empty lists; save the features")
        shape.append(usual)
        values = pc.list_flatten(values)


def _scalars(values: "pa.ChunkedArray") -> Entry:
    """Return numbers in their own type, and whatever else can be written as text."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    if pa.types.is_decimal(values.type):
        values = values.cast(pa.float64())
    numeric_types = (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean)
    if any(is_type(values.type) for is_type in numeric_types):
        return np.asarray(values.to_numpy())
    try:
        text = values.cast(pa.large_string())
    except pa.ArrowException:
        return Unreadable(f"must hold numbers or text, got the type {values.type}")
    longest = pc.max(pc.utf8_length(text)).as_py() or 0
    if longest > _MOST_CHARACTERS:
        return Unreadable(f"must hold numbers or names, got a text of {longest:,} characters")
    return np.array(text.to_pylist(), dtype=str)
