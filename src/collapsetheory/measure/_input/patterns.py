"""Options that are given layer by layer, under names and patterns such as "blocks.*".

A `*` stands for any text, dots included. "relu" also covers that module's later call "relu#2".
"""

from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from collapsetheory._core.errors import InputError


def module_of(call: str) -> str:
    """Return the name of a call without its number."""
    name, mark, count = call.rpartition("#")
    return name if mark and count.isdigit() else call


def pattern_for(layer: str, patterns: Collection[str]) -> str | None:
    """Return the layer's own name if it is given, else its module's, else the first that fits.

    Examples:
        >>> pattern_for("relu#2", ["*", "relu"]), pattern_for("blocks.0.fc", ["stem", "blocks.*"])
        ('relu', 'blocks.*')
    """
    names = (layer, module_of(layer))
    for name in names:
        if name in patterns:
            return name
    for pattern in patterns:
        if any(fnmatchcase(name, pattern) for name in names):
            return pattern
    return None


def check_all_used(option: str, patterns: Iterable[str], layers: Collection[str]) -> None:
    """Raise if one of an option's patterns is for none of the layers, as a misspelt one is."""
    for pattern in patterns:
        if all(pattern_for(layer, [pattern]) is None for layer in layers):
            raise InputError(
                f"{option} must name layers that are measured, got {pattern!r}; "
                f"the layers are {', '.join(map(repr, layers))}"
            )
