"""Where a table's samples start, and what its columns are called."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from collapsetheory._core.errors import InputError
from collapsetheory.cli.features.cells import MISSING_NUMBERS, as_number, has_decimals, is_fraction
from collapsetheory.cli.features.rows import Row

# These rows decide the header, the columns' roles and the decimal mark.
TOP_ROWS = 30

# A sample can begin with 0, 1 by chance. From this many on, such a run may well be a header.
_LONG_RUN = 3
_MOST_CELLS_SHOWN = 5


@dataclass(frozen=True)
class TableTop:
    """The top of a table.

    Attributes:
        names: The name of each column. Without a header, it is the column's number from 1.
        has_header: Whether the names come from the file.
        samples: The rows below the title and the header.
    """

    names: list[str]
    has_header: bool
    samples: list[Row]

    @classmethod
    def numbered(cls, samples: list[Row]) -> "TableTop":
        """Return the top of a table that has no header."""
        names = [str(number + 1) for number in range(_usual_width(samples))]
        return cls(names, has_header=False, samples=samples)

    def column(self, position: int) -> list[str]:
        """Return the cells of one column, in the rows that reach it."""
        return [row.cells[position] for row in self.samples if position < len(row.cells)]


def read_top(path: Path, rows: Sequence[Row], header: bool | None) -> TableTop:
    """Take the title and the header off a table's first rows. `header` is None if not known."""
    if not rows:
        raise InputError(f"{path} must have rows of features, but it is empty")
    first, *others = _without_title(rows)
    if header is None:
        header = _is_header(path, first, others)
    if not header:
        return TableTop.numbered([first, *others])
    if not others:
        raise InputError(f"{path} must have rows of features, got none")
    return TableTop(column_names(first, others), has_header=True, samples=others)


def column_names(header: Row, samples: Sequence[Row]) -> list[str]:
    """Return a name for each column. That of a column with no heading is empty."""
    width = _usual_width(samples)
    names = header.cells[: max(header.width, width)]
    if names[0] == "#" and header.width > width:  # numpy's comment sign, before a space
        return names[1:]
    if len(names) < width and _lacks_only_row_names(header, samples):
        return ["", *names]
    return [names[0].lstrip("# "), *names[1:]]


def _usual_width(rows: Sequence[Row]) -> int:
    """The median, which neither a title nor an unfinished row changes."""
    return sorted(row.width for row in rows)[len(rows) // 2]


def _without_title(rows: Sequence[Row]) -> Sequence[Row]:
    """Drop the lines above the table. They begin with text and are narrower than a header."""
    width = _usual_width(rows)
    for start, row in enumerate(rows):
        if (
            row.width >= width
            or as_number(row.cells[0]) is not None
            or _lacks_only_row_names(row, rows[start + 1 :])
        ):
            return rows[start:]
    return rows


def _lacks_only_row_names(header: Row, samples: Sequence[Row]) -> bool:
    """Whether this is R's layout, in which the first column names the rows and has no heading."""
    if not samples or header.width != _usual_width(samples) - 1:
        return False
    row_names = [row.cells[0] for row in samples]
    is_title = all(as_number(cell) is None for cell in samples[0].cells)
    distinct = len(set(row_names)) == len(row_names)
    return distinct and not is_title and not any(map(is_fraction, row_names))


def _is_header(path: Path, first: Row, others: Sequence[Row]) -> bool:
    """A header holds names, or the column numbers 0, 1, 2, ... that pandas writes."""
    numbers = [cell for cell in first.cells if as_number(cell) is not None]
    if not numbers:
        return any(map(_is_name, first.cells))
    if not _counts_columns(numbers):
        return False
    if not first.cells[0] or (others and _has_name_above_number(first, others[0])):
        return True
    long_run = len(numbers) >= _LONG_RUN
    decimals_below = any(has_decimals(cell) for row in others for cell in row.cells)
    if long_run == decimals_below:  # the two signs agree
        return long_run
    raise InputError(
        f"{path}: the first row, {', '.join(first.cells[:_MOST_CELLS_SHOWN])}, could be a header "
        "or a sample; add --header or --no-header"
    )


def _is_name(cell: str) -> bool:
    return as_number(cell) is None and cell.lower() not in MISSING_NUMBERS


def _counts_columns(numbers: Sequence[str]) -> bool:
    from_zero = [str(number) for number in range(len(numbers) + 1)]
    return numbers in (from_zero[:-1], from_zero[1:])


def _has_name_above_number(above: Row, below: Row) -> bool:
    pairs = zip(above.cells, below.cells, strict=False)
    return any(_is_name(upper) and as_number(lower) is not None for upper, lower in pairs)
