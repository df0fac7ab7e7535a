"""Reading .npy and .npz files."""

from pathlib import Path

import numpy as np

from collapsetheory._core.archive import load_arrays
from collapsetheory.cli.features.formats.entries import Entries, refusing_damage
from collapsetheory.cli.features.samples import UNNAMED

_REQUIREMENT = (
    "a complete .npy file of numbers or strings. Pickled objects are never loaded; save them with "
    "np.stack or astype"
)


def load_npy(path: Path) -> Entries:
    """Return the file's one array, which is `UNNAMED` and stays on the disk."""
    with refusing_damage(path, _REQUIREMENT):
        array = np.lib.format.open_memmap(path, mode="r")
        if array.offset + array.nbytes != path.stat().st_size:
            raise ValueError("it is longer than its header says")
    return Entries({UNNAMED: np.asarray(array)})


def load_npz(path: Path) -> Entries:
    """Return the file's arrays."""
    return Entries(load_arrays(path))
