"""A text file as rows of cells. chardet finds the encoding, and CleverCSV the delimiter."""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from collapsetheory._core.errors import InputError
from collapsetheory.cli.features.reading import BINARY_FORMATS

MAX_BYTES = 2 * 2**30

# A table of numbers has too few letters to tell one code page from another, so the choice is
# among these. Another is read as Western, which garbles names but leaves numbers as they are.
_ENCODINGS = (
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "cp1252",
    "latin-1",
)

# The delimiter is found in the last few of a file's first lines, which lie below any title.
_FIRST_LINES = 30
_SAMPLE_LINES = 6


class Row(NamedTuple):
    """The cells of one line, without the spaces around them, and the line's number from 1."""

    line: int
    cells: list[str]

    @property
    def width(self) -> int:
        """The number of cells, less the empty ones that a spreadsheet adds at the end."""
        return max((number for number, cell in enumerate(self.cells, 1) if cell), default=0)


def read_rows(path: Path, delimiters: str) -> Iterator[Row]:
    """Yield the rows that are not blank. The file's delimiter is one of `delimiters`."""
    try:
        with path.open(encoding=_encoding(path), newline="") as file:
            delimiter = _delimiter(file, delimiters)
            file.seek(0)
            reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
            for padded in reader:
                cells = [cell.strip() for cell in padded]
                if any(cells):
                    yield Row(reader.line_num, cells)
    except UnicodeError as error:
        raise InputError(
            f"{path} must be {BINARY_FORMATS} or a text table, and cannot be read as text: {error}"
        ) from None
    except csv.Error as error:
        raise InputError(
            f"{path}, line {reader.line_num}: cannot tell the cells apart ({error}); "
            "look for a stray quotation mark on this line or above it"
        ) from None


def check_width(path: Path, row: Row, width: int) -> None:
    """Raise unless a row has a cell for each of `width` columns, and nothing beyond them."""
    if len(row.cells) < width or any(row.cells[width:]):
        raise InputError(
            f"{path}, line {row.line}: every row must have {width} cells, got {row.width}; "
            "remove notes and unfinished rows"
        )


def _encoding(path: Path) -> str:
    """Judge by the whole file, since its first accent may be in its last line."""
    import chardet  # slow to import, and numpy files never need it

    size = path.stat().st_size
    if size > MAX_BYTES:
        raise InputError(f"{path} must be under {MAX_BYTES:,} bytes, got {size:,}; save it as .npy")
    found = chardet.detect(path.read_bytes(), max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)
    if found["encoding"] is None:
        raise InputError(
            f"{path} must be {BINARY_FORMATS} or a text table, got other binary data; "
            "a binary file is known by its suffix"
        )
    return found["encoding"]


def _delimiter(lines: Iterable[str], delimiters: str) -> str:
    from clevercsv import Detector  # as slow to import

    filled = (line.lstrip(" ") for line in lines if any(map(str.isalnum, line)))
    first_lines = list(islice(filled, _FIRST_LINES))
    sample = first_lines[len(first_lines) // 2 :][:_SAMPLE_LINES]
    dialect = Detector().detect("".join(sample), delimiters=list(delimiters))
    if dialect is None or not dialect.delimiter:  # one column, which any delimiter reads
        return delimiters[0]
    return dialect.delimiter
