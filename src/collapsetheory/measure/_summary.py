"""How both kinds of result print themselves."""

from collections.abc import Sequence


def summary(title: str, spatial: str | None, table: str, undefined: Sequence[str]) -> str:
    """A title that says what was measured, the table, and why any entry of it is undefined."""
    if spatial is not None:
        title += f", spatial={spatial!r}"
    return "\n".join([title, table, *undefined])
