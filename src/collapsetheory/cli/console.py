"""Writing to the terminal. Results go to standard output, and all else to standard error."""

import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from collapsetheory._core.checks import shown

_MOST_NAMES_LISTED = 8


def note(text: str) -> None:
    """Tell the user something that is not a result."""
    print(text, file=sys.stderr)


def listed(names: Sequence[str]) -> str:
    """Return names as a message quotes them, however many there are.

    Examples:
        >>> listed(["a", "b"])
        "'a', 'b'"
    """
    text = ", ".join(map(shown, names[:_MOST_NAMES_LISTED]))
    if len(names) > _MOST_NAMES_LISTED:
        return f"{text} and {len(names) - _MOST_NAMES_LISTED:,} more"
    return text


@contextmanager
def any_character_printable() -> Iterator[None]:
    r"""Print a character that the console lacks as its code: λ as ``\u03bb`` under cp1252.

    Python's default is to raise, which would lose a finished result to the name of a layer.
    """
    streams = [file for file in (sys.stdout, sys.stderr) if isinstance(file, io.TextIOWrapper)]
    earlier = [stream.errors for stream in streams]
    for stream in streams:
        stream.reconfigure(errors="backslashreplace")
    try:
        yield
    finally:
        for stream, errors in zip(streams, earlier, strict=True):
            stream.reconfigure(errors=errors)
