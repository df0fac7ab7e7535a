"""The forms in which a user can give a list of matrices."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from numpy.typing import ArrayLike

from collapsetheory._core.archive import load_arrays
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import StrPath

# Arrays, tensors or sympy matrices, in order or by name, or the path of an .npz file.
MatrixSource: TypeAlias = Iterable[ArrayLike] | Mapping[str, ArrayLike] | StrPath

_NAMINGS = (r"(arr_)?\d+", r"H1|W\d+", r"M\d+")  # the first is for arrays saved without names
_MOST_NAMES_SHOWN = 12


def listed_matrices(source: MatrixSource) -> list[ArrayLike]:
    """Return the matrices of a source, named ones in the order of their names' numbers."""
    if isinstance(source, str | os.PathLike):
        return _in_order(load_arrays(source), f"the arrays in {source}")
    if isinstance(source, Mapping):
        return _in_order({str(name): array for name, array in source.items()}, "the arrays")
    return list(source) if isinstance(source, Iterable) else [source]


def _in_order(arrays: Mapping[str, ArrayLike], subject: str) -> list[ArrayLike]:
    for naming in _NAMINGS:
        if all(re.fullmatch(naming, name) for name in arrays):
            return [arrays[name] for name in sorted(arrays, key=_position)]
    raise InputError(
        f"{subject} must be named H1, W1, ..., or M2, M3, ..., or be saved in order "
        f"without names; got {', '.join(list(arrays)[:_MOST_NAMES_SHOWN])}"
    )


def _position(name: str) -> int:
    """H1 comes before all of W0, W1, and so on."""
    return -1 if name == "H1" else int(re.sub(r"\D", "", name))
