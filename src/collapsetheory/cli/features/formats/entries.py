"""What a binary file holds, before its entries are given roles."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import TypeAlias

from collapsetheory._core.checks import shown
from collapsetheory._core.errors import InputError
from collapsetheory.cli.features.samples import SavedArray, Unreadable

Entry: TypeAlias = SavedArray | Unreadable


class ColumnKind(Enum):
    """What the type of a table's column says of it, even if its values cannot be read."""

    LISTS = auto()
    FLOATS = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Entries:
    """The arrays or columns of one file.

    Attributes:
        by_name: Each of them, in the file's order.
        columns: If the file is a table, the kind of each column, in order.
        row_names: The columns that the file marks as naming its rows, as pandas marks its index.
    """

    by_name: Mapping[str, Entry]
    columns: Mapping[str, ColumnKind] = field(default_factory=dict)
    row_names: frozenset[str] = frozenset()


def distinctly_named(path: Path, entries: Iterable[tuple[str, Entry]]) -> dict[str, Entry]:
    """Return entries by name, unless one would hide another."""
    by_name: dict[str, Entry] = {}
    for name, entry in entries:
        if name in by_name:
            raise InputError(f"{path} must have distinct names, got {shown(name)} twice")
        by_name[name] = entry
    return by_name


@contextmanager
def refusing_damage(path: Path, requirement: str) -> Iterator[None]:
    """Turn a library's failure to read a file into a message that says what the file must be."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # on damaged bytes, each library raises a dozen unrelated types
        raise InputError(
            f"cannot read {path}: {first_sentence(error)}. It must be {requirement}"
        ) from None


def first_sentence(error: Exception) -> str:
    """Return the start of a library's message. What follows often advises allowing pickles.

    Examples:
        >>> first_sentence(ValueError("Bad header. Try allow_pickle")), first_sentence(EOFError())
        ('Bad header', 'EOFError')
    """
    first_line = str(error).partition("\n")[0]
    return first_line.partition(". ")[0].rstrip(".") or type(error).__name__
