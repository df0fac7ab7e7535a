"""The file of witnesses that ships with the package.

It lists its cells, each with the widths of its layers, and holds the entries of all their matrices
end to end. It stores no cost index: that is always computed from the integers.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TypeAlias

import numpy as np

from collapsetheory._core.archive import FileFormat
from collapsetheory._core.checks import whole
from collapsetheory._core.files import StrPath
from collapsetheory.theory.blocks import ExactMatrix, Witness

__all__ = ["CLASSES", "DEPTHS", "PATH", "Stored", "load", "save", "shipped", "witness"]

PATH = Path(__file__).with_name("atlas.npz")
DEPTHS = range(2, 9)
CLASSES = range(2, 41)
_MOST_ENTRY = np.iinfo(np.int32).max
_FORMAT = FileFormat("atlas", 1, compressed=True)

# The witness of each cell (L, K) in which one beats all closed forms and direct sums.
Stored: TypeAlias = dict[tuple[int, int], Witness]


def witness(matrices: Sequence[ExactMatrix]) -> Witness:
    """Return integer M1, W1, ..., W_{L-1} as a block, under the name that the atlas gives it."""
    return Witness(matrices, f"witness({matrices[0].shape[1]})")


def load(path: StrPath) -> Stored:
    """Return the witnesses of an atlas file."""
    content = _FORMAT.load(path)
    stored: Stored = {}
    start = 0
    for cell in content["cells"]:
        matrices = []
        columns = cell["K"]
        for rows in cell["widths"]:
            end = start + rows * columns
            matrices.append(content["entries"][start:end].reshape(rows, -1))
            start, columns = end, rows
        stored[cell["L"], cell["K"]] = witness(matrices)
    return stored


def save(path: StrPath, cells: Stored) -> None:
    """Write witnesses whose entries fit 32-bit integers, atomically."""
    order = sorted(cells)
    pieces = [matrix.ravel() for cell in order for matrix in cells[cell].matrices]
    entries = np.concatenate(pieces) if pieces else np.zeros(0, dtype=int)
    whole("the largest entry of a witness", int(np.abs(entries).max(initial=0)), 0, _MOST_ENTRY)
    content = {
        "cells": [{"L": L, "K": K, "widths": cells[L, K].widths} for L, K in order],
        "entries": entries.astype(np.int32, casting="same_kind"),
    }
    _FORMAT.save(path, content)


@cache
def shipped() -> Stored:
    """Return the package's own atlas, which is read once.

    Examples:
        >>> shipped()[3, 7].name
        'witness(7)'
    """
    return load(PATH)
