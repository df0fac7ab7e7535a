"""Tables of features as people save them. CleverCSV finds the encoding and the dialect."""

import csv
import re
import shlex
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from clevercsv import Detector
from clevercsv.encoding import get_encoding

from collapsetheory._core.errors import InputError

LABEL_NAMES = ("labels", "label", "class", "target")
_INDEX_NAMES = ("", "unnamed: 0", "index", "id")
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?")
_SUMMARIES = ("total", "totals", "sum", "mean", "average")
_DECIMAL_COMMA = re.compile(r"[-+]?(0,\d+|\d+,(\d{1,2}|\d{4,})|\d,\d+[eE][-+]?\d+)")
_HEAD = 30  # rows that decide the dialect and the layout
MAX_BYTES = 2 * 2**30

Row = tuple[int, list[str]]  # the line's number, and its cells


class Table(NamedTuple):
    """A file's features, the labels in it if any, and what was made of it."""

    features: np.ndarray
    labels: np.ndarray | None
    note: str


def read_table(
    path: Path,
    *,
    label: str | None = None,
    ignore: Sequence[str] = (),
    header: bool | None = None,
    decimal: str | None = None,
) -> Table:
    """Read one sample from each row. Columns are known by their header, or by number from 1."""
    rows = _rows(path, ",;\t| ")
    head = _without_title(list(islice(rows, _HEAD)))
    width = _width(head[-1][1])
    has_header = _has_header(path, [cells for _, cells in head]) if header is None else header
    names = [str(i + 1) for i in range(width)]
    if has_header:
        names = head.pop(0)[1]
        width = _width(head[0][1]) if head else 0
        names = [""] * (len(names) == width - 1) + names[
            : max(_width(names), width)
        ]  # R's row names
    lowered = [name.lower() for name in names]
    if label is None:
        labelled = next((lowered.index(name) for name in LABEL_NAMES if name in lowered), None)
    else:
        labelled = _column(path, names, label)
    left_out = {_column(path, names, name) for name in ignore}
    left_out |= {i for i, name in enumerate(lowered) if name in _INDEX_NAMES}
    kept = [i for i in range(len(names)) if i not in left_out and i != labelled]
    if decimal is None:
        values = (cells[i] for _, cells in head for i in kept if i < len(cells))
        decimal = "," if any(map(_DECIMAL_COMMA.fullmatch, values)) else "."

    features, labels = [], []
    for line, cells in chain(head, rows):
        if len(cells) < len(names) or any(cells[len(names) :]):
            raise InputError(
                f"{path}, line {line}: every row must have {len(names)} cells, got {len(cells)}; "
                "remove notes and unfinished rows"
            )
        if cells[0].lower() in _SUMMARIES:
            raise InputError(
                f"{path}, line {line}: rows must be samples; remove the {cells[0]!r} row"
            )
        features.append(_numbers(path, line, cells, names, kept, decimal))
        if labelled is not None:
            labels.append((line, cells[labelled]))
    if not features or not kept:
        raise InputError(f"{path} must have rows of features, got none")
    X = np.array(features)
    note = f"{path}: {len(X):,} samples × {len(kept):,} features, "
    note += "a header" if has_header else "no header"
    note += "" if labelled is None else f", labels in column {names[labelled]!r}"
    note += "".join(f", column {names[i]!r} left out" for i in sorted(left_out - {labelled}))
    if counters := [names[kept[i]] for i in _counters(X)]:
        raise InputError(
            f"{path}: column {counters[0]!r} counts the rows, so it cannot be a feature; "
            f"add --ignore {shlex.join([*ignore, *counters])}"
        )
    if _printed_from_float32(X):
        X, note = X.astype(np.float32), f"{note}, float32 values"
    return Table(X, _labels(path, labels) if labels else None, note)


def read_labels(path: Path, count: int) -> np.ndarray:
    """Read one label from each line: its last cell. With one line too many, that is a header."""
    rows = list(_rows(path, ",;\t|"))
    if len(rows) == 1:
        return _labels(path, [(rows[0][0], cell) for cell in rows[0][1]])
    first = [cell.lower() for cell in rows[0][1]]
    named = [first.index(name) for name in LABEL_NAMES if name in first]
    if not named and (width := _width(rows[-1][1])) > 1 and (width > 2 or first[0]):
        raise InputError(f"{path} must have one column, or one called 'label', got {width}")
    column = named[0] if named else _width(rows[-1][1]) - 1
    labels = [(line, "".join(cells[column : column + 1])) for line, cells in rows]
    top = labels[0][1]
    unique = _number(top) is None and all(cell != top for _, cell in labels[1:])
    if named or (len(rows) == count + 1 and (unique or top == "0")):  # pandas calls a column 0
        print(f"{path}: {labels.pop(0)[1]!r} is a header", file=sys.stderr)
    return _labels(path, labels)


def _rows(path: Path, delimiters: str) -> Iterator[Row]:
    """The rows that are not blank."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InputError(f"{path} must be under {MAX_BYTES:,} bytes, got {size:,}; save it as .npy")
    try:
        with path.open(encoding=get_encoding(path), newline="") as file:
            lines = [line for line in islice(file, _HEAD) if line.strip()]
            if not lines:
                raise InputError(f"{path} must have rows of features, but it is empty")
            sample = "".join(line.lstrip(" ") for line in lines[len(lines) // 2 :][:6])
            dialect = Detector().detect(sample, delimiters=list(delimiters))
            delimiter = dialect.delimiter if dialect and dialect.delimiter else ","
            file.seek(0)
            reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
            filled = False
            for cells in reader:
                if any(cells := [cell.strip() for cell in cells]):
                    filled = True
                    if cells[0][:1] == "#" and reader.line_num == 1:  # numpy's header
                        cells[0] = cells[0].lstrip("# ")
                        cells = cells[delimiter == " " and not cells[0] :]
                    yield reader.line_num, cells
            if not filled:
                raise InputError(f"{path} must have rows of features, but its cells are empty")
    except (UnicodeError, LookupError, csv.Error) as error:
        raise InputError(
            f"{path} must be .npy, .npz or a text table, and cannot be read as text: {error}"
        ) from None


def _counters(X: np.ndarray) -> list[int]:
    """Columns of consecutive numbers: in order from 10 rows, and in any order from 20."""
    if len(X) < 10 or X.shape[1] < 2:
        return []
    suspects = np.flatnonzero(np.ptp(X, axis=0) == len(X) - 1)
    columns = X[:, suspects] if len(X) < 20 else np.sort(X[:, suspects], axis=0)
    return suspects[np.all(np.diff(columns, axis=0) == 1, axis=0)].tolist()


@np.errstate(over="ignore")
def _printed_from_float32(X: np.ndarray) -> bool:
    """Whether X is float32 in full, as numpy writes it, or in its shortest digits, as pandas does.

    The measures need the type to tell rounding from signal. Short decimals prove nothing.
    """
    rows = X[:: max(len(X) // 100, 1)]
    sample = rows[rows != np.round(rows)]
    sample = sample[:: max(len(sample) // 2000, 1)]
    if sum(float(f"{value:.7g}") != value for value in sample) < 10:
        return False
    shortest = sample.astype(np.float32).astype(str).astype(float)
    return np.array_equal(shortest, sample) or np.array_equal(X.astype(np.float32), X)


def _width(cells: list[str]) -> int:
    return max((i + 1 for i, cell in enumerate(cells) if cell), default=0)


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def _without_title(head: list[Row]) -> list[Row]:
    """Drop lines of text above the table: they have no number, and fewer cells than a header."""
    width = _width(head[len(head) // 2][1])
    for start, (_, cells) in enumerate(head):
        if _width(cells) >= min(max(width - 1, 2), width) or _number(cells[0]) is not None:
            return head[start:]
    return head


def _has_header(path: Path, head: list[list[str]]) -> bool:
    """A header has names above numbers, or pandas's column numbers 0, 1, 2, ..."""
    first, second = head[0], head[min(1, len(head) - 1)]
    numbers = [cell for cell in first if _number(cell) is not None]
    counted = any(numbers == [str(i + start) for i in range(len(numbers))] for start in (0, 1))
    named = any(
        _number(a) is None and a.lower() not in _MISSING and _number(b) is not None
        for a, b in zip(first, second, strict=False)
    )
    if not numbers or not counted:
        return not numbers and any(cell.lower() not in _MISSING for cell in first)
    fractions = any(re.search(r"\d[.,]\d", cell) for cells in head[1:] for cell in cells)
    if named or not first[0] or (fractions and len(numbers) > 2):
        return True
    if len(numbers) < 3 and not fractions:
        return False
    raise InputError(
        f"{path}: the first row, {', '.join(first[:5])}, could be a header or a sample; "
        "add --header or --no-header"
    )


def _column(path: Path, names: list[str], name: str) -> int:
    if name in names:
        return names.index(name)
    if name.isdecimal() and 1 <= int(name) <= len(names):
        return int(name) - 1
    shown = names if len(names) <= 8 else [*names[:4], "...", *names[-3:]]
    raise InputError(
        f"{name!r} is neither a file nor a column of {path}, which has {', '.join(shown)}"
    )


def _numbers(
    path: Path, line: int, cells: list[str], names: list[str], kept: list[int], decimal: str
) -> np.ndarray:
    def parsed(columns: list[int]) -> np.ndarray | None:
        values = [cells[i].replace("−", "-") for i in columns]
        if decimal == ",":
            values = [value.replace(".", "?").replace(",", ".") for value in values]
        try:
            numbers = np.array(values, dtype=float)
        except ValueError:
            return None
        return numbers if np.isfinite(numbers).all() else None

    if (numbers := parsed(kept)) is not None:
        return numbers
    i = next(i for i in kept if parsed([i]) is None)
    if cells[i].lower() in _MISSING or cells[i].lower().endswith("inf"):
        advice = "drop that sample"
    elif _number(cells[i]) is not None:
        advice = f"the decimal mark was taken to be {decimal!r}; set it with --decimal"
    else:
        advice = f"if that column is not a feature, add --labels {names[i]} or --ignore {names[i]}"
    raise InputError(
        f"{path}, line {line}, column {names[i]!r}: a feature must be a finite number, "
        f"got {cells[i][:40]!r}; {advice}"
    )


def _labels(path: Path, cells: list[tuple[int, str]]) -> np.ndarray:
    """Numbers if they all are, so that 1 and 1.0 are one class and 2 comes before 10."""
    for line, cell in cells:
        if cell.lower() in ("", "na", "n/a", "#n/a", "nan"):
            raise InputError(f"{path}, line {line}: every sample must have a label, got {cell!r}")
    numbers = [_number(cell) for _, cell in cells]
    if None not in numbers:
        return np.array(numbers)
    labels = [unicodedata.normalize("NFKC", cell) for _, cell in cells]
    spellings: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        if (other := spellings.setdefault(label.casefold().strip(".,;:*_'"), label)) != label:
            print(f"warning: {path}: {other!r} and {label!r} count as two classes", file=sys.stderr)
    return np.array(labels)
