"""Reading a text table that has one sample in each row."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from collapsetheory._core.checks import shown
from collapsetheory._core.errors import InputError
from collapsetheory.cli.console import note
from collapsetheory.cli.features import cells, stray_classes, whole_numbers
from collapsetheory.cli.features.columns import Roles, columns_called, find_roles
from collapsetheory.cli.features.header import TOP_ROWS, TableTop, read_top
from collapsetheory.cli.features.reading import Reading
from collapsetheory.cli.features.rows import Row, check_width, read_rows
from collapsetheory.cli.features.samples import UNNAMED, FeatureFile
from collapsetheory.cli.features.whole_numbers import Features

_DELIMITERS = ",;\t| "

# What people call a row that sums up the others, and how many such rows may end a table.
_SUMMARY_NAMES = ("total", "totals", "grand total", "sum", "mean", "average")
_MOST_SUMMARY_ROWS = 5


@dataclass(frozen=True)
class _Body:
    """A table's samples: the line of each, the features, and the text of every other column."""

    lines: list[int]
    features: Features
    texts: dict[int, list[str]]


def read_table(path: Path, reading: Reading) -> FeatureFile:
    """Read a table's features, labels and ids, and say on standard error how it was read."""
    rows = read_rows(path, _DELIMITERS)
    top = read_top(path, list(islice(rows, TOP_ROWS)), reading.header)
    roles = find_roles(path, top, reading)
    if not roles.features:
        raise InputError(f"{path} must have columns of features, got none")
    body = _read_body(path, top, chain(top.samples, rows), roles.features, reading)
    _refuse_summary_rows(path, body)
    feature_names = [top.names[column] for column in roles.features]
    stray_classes.refuse_in_table(path, body.features, feature_names, reading)
    note(_description(path, top, roles, body.features))

    labels = ids = None
    if roles.labels is not None:
        labels = cells.as_labels(path, body.lines, body.texts[roles.labels])
    if roles.ids is not None:
        ids = np.array(body.texts[roles.ids])
    return FeatureFile(
        path,
        layers={UNNAMED: body.features},
        labels=labels,
        ids=ids,
        left_out={top.names[column]: np.array(body.texts[column]) for column in roles.left_out},
        columns=feature_names,
        found=frozenset(name for name in reading.named if columns_called(path, top.names, name)),
    )


def _read_body(
    path: Path, top: TableTop, rows: Iterable[Row], feature_columns: Sequence[int], reading: Reading
) -> _Body:
    width = len(top.names)
    first_cells = chain.from_iterable(map(top.column, feature_columns))
    mark = reading.decimal or cells.decimal_mark(first_cells)
    other_columns = sorted(set(range(width)).difference(feature_columns))
    texts: dict[int, list[str]] = {column: [] for column in other_columns}
    lines, features = [], []
    for row in rows:
        check_width(path, row, width)
        numbers = cells.finite_numbers([row.cells[column] for column in feature_columns], mark)
        if numbers is None:
            culprit = next(
                column
                for column in feature_columns
                if cells.finite_numbers([row.cells[column]], mark) is None
            )
            raise _bad_feature(path, top, row, culprit, reading)
        lines.append(row.line)
        features.append(numbers)
        for column, text in texts.items():
            text.append(row.cells[column])
    return _Body(lines, np.array(features), texts)


def _bad_feature(path: Path, top: TableTop, row: Row, column: int, reading: Reading) -> InputError:
    name = top.names[column]
    cell = row.cells[column]
    if cell.lower() in cells.MISSING_NUMBERS or cell.lower().endswith(("inf", "infinity")):
        advice = "drop that row"
    elif _names_a_summary(cell) or cell == name:
        advice = "rows must be samples, so drop that row"
    elif cells.as_number(cell) is not None:
        advice = "if the decimal mark was mistaken, set it with --decimal"
    elif any(map(cells.has_decimals, top.column(column))):
        # Advice to leave out a column of features would lead to a wrong number.
        advice = "write numbers plainly, as in -1234.5, with no units or thousands separators"
    else:
        advice = reading.advice_on_others(path, name)
    return InputError(
        f"{path}, line {row.line}, column {shown(name)}: a feature must be a finite number, "
        f"got {shown(cell)}; {advice}"
    )


def _names_a_summary(cell: str) -> bool:
    return cell.lower().rstrip(":") in _SUMMARY_NAMES


def _refuse_summary_rows(path: Path, body: _Body) -> None:
    """A class may be called "average", so only a word that stands once, at the end, counts."""
    last_rows = slice(-_MOST_SUMMARY_ROWS, None)
    for text in body.texts.values():
        for line, cell in zip(body.lines[last_rows], text[last_rows], strict=True):
            if _names_a_summary(cell) and text.count(cell) == 1:
                raise InputError(
                    f"{path}, line {line}: rows must be samples; remove the {cell!r} row"
                )


def _description(path: Path, top: TableTop, roles: Roles, X: Features) -> str:
    parts = [f"{len(X):,} samples × {X.shape[1]:,} features"]
    if roles.labels is None and not whole_numbers.has_fractions(X):
        parts.append("all whole numbers (if a column holds classes, --ignore it)")
    parts.append("a header" if top.has_header else "no header")
    if roles.labels is not None:
        parts.append(f"labels in column {top.names[roles.labels]!r}")
    if roles.ids is not None:
        parts.append(f"ids in column {top.names[roles.ids]!r}")
    parts += [f"column {top.names[column]!r} left out" for column in roles.left_out]
    return f"{path}: {', '.join(parts)}"
