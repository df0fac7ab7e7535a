"""Which of a table's columns are features, labels and ids."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from collapsetheory.cli.features.cells import is_fraction
from collapsetheory.cli.features.header import TableTop
from collapsetheory.cli.features.reading import Reading, name_within
from collapsetheory.cli.features.samples import (
    ID_NAMES,
    LABEL_NAMES,
    ROW_NUMBER_NAMES,
    SHORT_LABEL_NAME,
    first_called,
)


@dataclass(frozen=True)
class Roles:
    """What each column is for, by its position from 0."""

    features: list[int]
    labels: int | None
    ids: int | None
    left_out: list[int]


def find_roles(path: Path, top: TableTop, reading: Reading) -> Roles:
    """Give each column the role that the user gave it, or else the one that its name suggests."""
    names = top.names
    ignored = {column for name in reading.ignore for column in columns_called(path, names, name)}
    ids = _named_column(path, names, reading.ids)
    if ids is None:
        ids = _first_called(names, ID_NAMES)
    labels = _named_column(path, names, reading.labels)
    if labels is None:
        labels = _usual_label_column(top, ignored)

    features, left_out = [], []
    for column, name in enumerate(names):
        if column in (labels, ids):
            continue
        if column in ignored or name.lower() in (*ROW_NUMBER_NAMES, *ID_NAMES):
            left_out.append(column)
        else:
            features.append(column)
    return Roles(features, labels, ids, left_out)


def columns_called(path: Path, names: Sequence[str], wanted: str) -> list[int]:
    """Return the columns that the user means by `wanted`: a name, or else a number from 1."""
    name = name_within(path, wanted)
    numbers = [str(number + 1) for number in range(len(names))]
    for spellings in (names, numbers):
        if name in spellings:
            return [column for column, spelling in enumerate(spellings) if spelling == name]
    return []


def is_coordinate(names: Iterable[str], has_fractions: bool) -> bool:
    """Whether the column "y", in a table with these names, is a feature and not the labels."""
    return has_fractions or first_called(names, ["x"]) is not None


def _named_column(path: Path, names: Sequence[str], wanted: str | None) -> int | None:
    if wanted is None:
        return None
    return next(iter(columns_called(path, names, wanted)), None)


def _first_called(names: Sequence[str], usual_names: Iterable[str]) -> int | None:
    name = first_called(names, usual_names)
    return None if name is None else names.index(name)


def _usual_label_column(top: TableTop, ignored: Collection[int]) -> int | None:
    names = ["" if column in ignored else name for column, name in enumerate(top.names)]
    column = _first_called(names, LABEL_NAMES)
    if column is not None:
        return column
    column = _first_called(names, [SHORT_LABEL_NAME])
    if column is None or is_coordinate(names, any(map(is_fraction, top.column(column)))):
        return None
    return column
