"""Reading a text file that holds labels, and perhaps ids, but no features."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from collapsetheory._core.errors import InputError
from collapsetheory.cli.console import listed, note
from collapsetheory.cli.features.cells import as_labels, as_number
from collapsetheory.cli.features.columns import columns_called, find_roles
from collapsetheory.cli.features.header import TOP_ROWS, TableTop, column_names
from collapsetheory.cli.features.reading import Reading
from collapsetheory.cli.features.rows import Row, check_width, read_rows
from collapsetheory.cli.features.samples import LABEL_NAMES, FeatureFile

_DELIMITERS = ",;\t|"  # a class's name may have spaces
_PANDAS_HEADING = "0"  # of a series that has no name


def read_label_table(path: Path, count: int, reading: Reading) -> FeatureFile:
    """Read `count` labels: one on each line, or all on one line."""
    rows = list(read_rows(path, _DELIMITERS))
    if not rows:
        raise InputError(f"{path} must have labels, but it is empty")
    if len(rows) == 1:
        return _on_one_line(path, rows[0], count)

    top = _top(rows, count)
    for row in top.samples:
        check_width(path, row, len(top.names))
    roles = find_roles(path, top, reading)
    column = roles.labels
    if column is None:
        if len(roles.features) != 1:
            raise InputError(
                f"{path} must have one column, or one called 'label', got {listed(top.names)}"
            )
        column = roles.features[0]
    if top.has_header:
        note(f"{path}: {top.names[column]!r} is a header")
    return FeatureFile(
        path,
        labels=as_labels(path, [row.line for row in top.samples], top.column(column)),
        ids=None if roles.ids is None else np.array(top.column(roles.ids)),
        left_out={top.names[other]: np.array(top.column(other)) for other in roles.left_out},
        found=frozenset(name for name in reading.named if columns_called(path, top.names, name)),
    )


def _on_one_line(path: Path, row: Row, count: int) -> FeatureFile:
    cells = row.cells[: row.width]
    if len(cells) != count:
        raise InputError(f"{path} must have {count:,} labels, got {len(cells):,}: {listed(cells)}")
    return FeatureFile(path, labels=as_labels(path, [row.line for _ in cells], cells))


def _top(rows: Sequence[Row], count: int) -> TableTop:
    """Labels may be words, as a header is, so it takes a usual name or a spare row to be one."""
    spare_rows = max(len(rows) - count, 0)
    for start, row in enumerate(rows[: min(spare_rows + 1, TOP_ROWS, len(rows) - 1)]):
        usual = [cell for cell in row.cells if cell.lower().lstrip("# ") in LABEL_NAMES]
        if usual and _is_unique_word(usual[0], rows[start + 1 :]):
            return _from_header(rows[start:])  # what is above it is a title
    heading = rows[0].cells[rows[0].width - 1]
    if spare_rows == 1 and (heading == _PANDAS_HEADING or _is_unique_word(heading, rows[1:])):
        return _from_header(rows)
    return TableTop.numbered(list(rows))


def _from_header(rows: Sequence[Row]) -> TableTop:
    header, *samples = rows
    return TableTop(column_names(header, samples), has_header=True, samples=samples)


def _is_unique_word(cell: str, samples: Sequence[Row]) -> bool:
    """Whether a cell could be a heading: it is no number, and no sample has it as its class."""
    return as_number(cell) is None and all(cell not in row.cells for row in samples)
