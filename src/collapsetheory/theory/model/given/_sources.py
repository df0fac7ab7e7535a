"""The forms in which a user can give a list of matrices."""

import os
import re
from collections.abc import Iterable
from typing import TypeAlias

from numpy.typing import ArrayLike

from collapsetheory._core.archive import load_arrays
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import StrPath

# Arrays, tensors or sympy matrices, or the path of an .npz file.
MatrixSource: TypeAlias = Iterable[ArrayLike] | StrPath

_NAMINGS = (r"arr_\d+", r"H1|W\d+", r"M\d+")  # the first is numpy's, for arrays without names
_MOST_NAMES_SHOWN = 12


def listed_matrices(source: MatrixSource) -> list[ArrayLike]:
    """Return the matrices of a source, those of a file in the order of their names' numbers."""
    if not isinstance(source, str | os.PathLike):
        return list(source) if isinstance(source, Iterable) else [source]
    arrays = load_arrays(source)
    for naming in _NAMINGS:
        if all(re.fullmatch(naming, name) for name in arrays):
            return [arrays[name] for name in sorted(arrays, key=_position)]
    raise InputError(
        f"the arrays in {source} must be named H1, W1, ..., or M2, M3, ..., or be saved in order "
        f"without names; got {', '.join(list(arrays)[:_MOST_NAMES_SHOWN])}"
    )


def _position(name: str) -> int:
    """H1 comes before all of W0, W1, and so on."""
    return -1 if name == "H1" else int(re.sub(r"\D", "", name))
