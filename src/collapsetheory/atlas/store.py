"""The file of witnesses that ships with the package."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from collapsetheory._core.archive import FileFormat
from collapsetheory._core.files import StrPath
from collapsetheory.theory._witness import Witness

PATH = Path(__file__).with_name("atlas.npz")
DEPTHS, CLASSES = range(2, 9), range(2, 41)
_FORMAT = FileFormat("atlas", 1, compressed=True)

Stored = dict[tuple[int, int], Witness]


def witness(matrices: Sequence[np.ndarray]) -> Witness:
    return Witness(matrices, f"witness({matrices[0].shape[1]})")


def load(path: StrPath) -> Stored:
    """Return the witness of each cell (L, K) that has one."""
    content, cells, start = _FORMAT.load(path), {}, 0
    for cell in content["cells"]:
        K, widths = cell["K"], cell["widths"]
        matrices = []
        for rows, columns in zip(widths, (K, *widths), strict=False):
            matrices.append(content["entries"][start : start + rows * columns].reshape(rows, -1))
            start += rows * columns
        cells[cell["L"], K] = witness(matrices)
    return cells


def save(path: StrPath, cells: Stored) -> None:
    order = sorted(cells)
    entries = [matrix.ravel() for cell in order for matrix in cells[cell].matrices]
    content = {
        "cells": [{"L": L, "K": K, "widths": cells[L, K].widths} for L, K in order],
        "entries": np.concatenate([np.zeros(0, int), *entries]).astype(
            np.int32, casting="same_kind"
        ),
    }
    _FORMAT.save(path, content)


@cache
def shipped() -> Stored:
    return load(PATH)
