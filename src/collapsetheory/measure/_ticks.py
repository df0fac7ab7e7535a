"""Layers' names on the axis of a figure. They are drawn as they are, never as mathematics."""

import math
from collections.abc import Sequence

from matplotlib.axis import Axis, XAxis

_MOST_NAMES = 40
_LONGEST_NAME = 30
_MOST_LEVEL_CHARACTERS = 24  # names that are longer than this together would overlap


def name_ticks(axis: Axis, names: Sequence[str]) -> None:
    """Put the names at 0, 1, 2, ..., or an even choice of them if they are many."""
    ticks = range(0, len(names), math.ceil(len(names) / _MOST_NAMES))
    labels = [_shortened(names[tick]) for tick in ticks]
    axis.set_ticks(ticks, labels, parse_math=False, usetex=False, fontsize=8)
    if isinstance(axis, XAxis) and sum(map(len, labels)) > _MOST_LEVEL_CHARACTERS:
        for label in axis.get_ticklabels():
            label.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")


def _shortened(name: str) -> str:
    """Keep the end, where the names of nested modules differ."""
    return name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :]
