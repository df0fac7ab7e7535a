"""What the readers of both file formats share."""

import gzip
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor

from collapsetheory._core.arrays import IntArray
from collapsetheory._core.errors import InputError
from collapsetheory.networks.images._splits import CLASSES

MAX_FILE_BYTES = 2**29  # the largest real file unpacks to 47 MB


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn what goes wrong with a damaged file, a `ValueError` too, into an error that names it."""
    try:
        yield
    except (OSError, EOFError, KeyError, ValueError, zlib.error, tarfile.TarError) as error:
        raise InputError(
            f"cannot read {path}: {error}. Replace it with a complete copy of the right file"
        ) from None


def unpacked_bytes(path: Path) -> bytes:
    """Return the content of a file, which is gzipped if its name says so."""
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise ValueError(f"it holds over {MAX_FILE_BYTES:,} bytes")
    return content


def as_labels(values: IntArray) -> Tensor:
    """Return a file's label bytes as class numbers."""
    if values.max() >= CLASSES:
        raise ValueError(f"labels must be from 0 to {CLASSES - 1}, got {values.max()}")
    return torch.tensor(values, dtype=torch.int64)
