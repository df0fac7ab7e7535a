"""The text of a table's cells, as numbers and as labels."""

import math
import re
import statistics
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np

from collapsetheory._core.arrays import FloatArray, TextArray
from collapsetheory._core.checks import shown
from collapsetheory._core.errors import InputError
from collapsetheory.cli.console import listed, note
from collapsetheory.cli.features.reading import DecimalMark

# How a missing value is written, in lower case. A class may well be called "none" or "-".
_MISSING_LABELS = ("", "na", "n/a", "#n/a", "nan")
MISSING_NUMBERS = (*_MISSING_LABELS, "null", "none", "-", "?")

_DECIMAL = re.compile(r"[-+−]?[\d.,\s]*\d[.,]\d+([eE][-+]?\d+)?")
# A comma that cannot separate thousands: 0,123 and 1,5 and 1,2345 and 1,234e-5, but not 1,234.
_DECIMAL_COMMA = re.compile(r"[-+−]?(0,\d+|\d+,(\d{1,2}|\d{4,})|\d,\d+[eE][-+]?\d+)")

# For each decimal mark, the changes that give Python's spelling. Beside decimal commas a point
# may separate thousands, so it becomes a character that no number has.
_TO_PYTHON = {
    ".": str.maketrans({"−": "-"}),
    ",": str.maketrans({"−": "-", ",": ".", ".": "?"}),
}

# Where the median class has this many samples, a name that stands once is likely a slip.
_SIZEABLE_CLASS = 5


def as_number(cell: str) -> float | None:
    """Return the number in a cell, with either decimal mark, or None if it holds none.

    Examples:
        >>> as_number("−1,5"), as_number("1.5"), as_number("cat")
        (-1.5, 1.5, None)
    """
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def is_fraction(cell: str) -> bool:
    """Whether a cell holds a number that is not whole, which no class or id is."""
    number = as_number(cell)
    return number is not None and math.isfinite(number) and not number.is_integer()


def has_decimals(cell: str) -> bool:
    """Whether a cell is a number with digits after a decimal mark, even if they are zeros."""
    return _DECIMAL.fullmatch(cell) is not None


def decimal_mark(cells: Iterable[str]) -> DecimalMark:
    """Return the comma if some cell shows it to be the decimal mark, and otherwise the point."""
    return "," if any(map(_DECIMAL_COMMA.fullmatch, cells)) else "."


def finite_numbers(cells: list[str], mark: DecimalMark) -> Annotated[FloatArray, "cell"] | None:
    """Return the numbers in `cells`, or None unless each holds a finite one."""
    if mark != "." or not "".join(cells).isascii():  # most rows need no change, and it is slow
        cells = [cell.translate(_TO_PYTHON[mark]) for cell in cells]
    try:
        numbers = np.array(cells, dtype=float)
    except ValueError:
        return None
    return numbers if np.isfinite(numbers).all() else None


def as_labels(
    path: Path, lines: Sequence[int], cells: Sequence[str], unit: str = "line"
) -> Annotated[FloatArray | TextArray, "sample"]:
    """Return the labels in `cells`, which stand on `lines` of the file, or in such rows.

    They are numbers if all of them are, so that 1 and 1.0 are one class and 2 comes before 10.
    """
    for line, cell in zip(lines, cells, strict=True):
        if cell.lower() in _MISSING_LABELS:
            raise InputError(f"{path}, {unit} {line}: every sample must have a label, got {cell!r}")
    numbers = [as_number(cell) for cell in cells]
    if None not in numbers:
        return np.array(numbers)
    names = {cell: _tidied(cell) for cell in cells}
    labels = [names[cell] for cell in cells]
    _report_slips(path, Counter(labels))
    return np.array(labels)


def _tidied(name: str) -> str:
    """Remove the differences that nobody can see: kinds of space, and ways to encode an accent."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def _report_slips(path: Path, sizes: Counter[str]) -> None:
    """Point out names that may be mistyped. They stay apart, as "A" and "a" can be two classes."""
    spellings: dict[str, str] = {}
    for name in sizes:
        letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))
        earlier = spellings.setdefault(letters or name, name)
        if earlier != name:
            note(f"warning: {path}: {shown(earlier)} and {shown(name)} count as two classes")
    lone = [name for name, size in sizes.items() if size == 1]
    if lone and statistics.median_high(sizes.values()) >= _SIZEABLE_CLASS:
        note(f"warning: {path}: only one sample has the class {listed(lone)}")
