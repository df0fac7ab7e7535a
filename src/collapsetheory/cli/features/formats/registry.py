"""Which loader reads a file. The suffix decides."""

import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeAlias

from collapsetheory._core.errors import InputError
from collapsetheory.cli.features.formats.entries import Entries
from collapsetheory.cli.features.formats.numpy_files import load_npy, load_npz
from collapsetheory.cli.features.formats.parquet_files import load_parquet
from collapsetheory.cli.features.formats.safetensors_files import load_safetensors
from collapsetheory.cli.features.formats.torch_files import load_torch
from collapsetheory.cli.features.reading import BINARY_FORMATS, ListItems

Loader: TypeAlias = Callable[[Path], Entries]

_PICKLE_SUFFIXES = (".pkl", ".pickle")


def loader_of(path: Path, lists: ListItems | None = None) -> Loader | None:
    """Return the loader for a file's suffix, if there is one."""
    loaders: dict[str, Loader] = {
        ".npy": load_npy,
        ".npz": load_npz,
        ".safetensors": load_safetensors,
        **dict.fromkeys((".pt", ".pth"), partial(load_torch, lists=lists)),
        **dict.fromkeys((".parquet", ".pq"), load_parquet),
    }
    return loaders.get(path.suffix.lower())


def load_entries(path: Path, lists: ListItems | None = None) -> Entries | None:
    """Return what a binary file holds, or None for one that is to be read as text."""
    if not path.is_file():
        found = "it is a folder" if path.is_dir() else "there is none"
        raise InputError(f"{path} must be a file, but {found}")
    load = loader_of(path, lists)
    if load is not None:
        return load(path)
    if path.suffix.lower() in _PICKLE_SUFFIXES or zipfile.is_zipfile(path):
        raise InputError(
            f"{path} must be {BINARY_FORMATS} or CSV. Pickles and workbooks are not read: "
            "give a file that torch.save wrote the suffix .pt, and save a sheet as CSV"
        )
    return None
