"""CSV files in which a user's words stay words."""

import csv
from collections.abc import Iterable
from pathlib import Path

from collapsetheory._core.files import atomic
from collapsetheory._core.tables import for_spreadsheet


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """Write rows atomically. A float gets the digits that give it back exactly."""
    with atomic(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([_as_text(cell) for cell in row] for row in rows)


def _as_text(cell: object) -> object:
    return for_spreadsheet(cell) if isinstance(cell, str) else cell
