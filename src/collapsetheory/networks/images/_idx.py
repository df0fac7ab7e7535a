"""The IDX format of MNIST and Fashion-MNIST.

A file holds two zero bytes, a byte for the type of the entries, one for the number of axes, the
length of each axis as a big-endian 32-bit number, and then the entries.
"""

import math
from pathlib import Path
from typing import Literal

import numpy as np
import torch

from collapsetheory._core.arrays import IntArray
from collapsetheory._core.errors import InputError
from collapsetheory.networks.images._reading import as_labels, reading, unpacked_bytes
from collapsetheory.networks.images._splits import Split

_UNSIGNED_BYTES = 8  # the code of the entries' type
_LENGTH = np.dtype(">u4")
_AXES = {"images": 3, "labels": 1}


def read_idx_folder(folder: Path) -> tuple[Split, Split]:
    """Return the training and the test images of a folder with the four files."""
    return _read_split(folder, "train"), _read_split(folder, "t10k")


def _read_split(folder: Path, part: str) -> Split:
    images_file = _find(folder, part, "images")
    with reading(images_file):
        images = torch.tensor(_entries(images_file, "images"))
    labels_file = _find(folder, part, "labels")
    with reading(labels_file):
        labels = as_labels(_entries(labels_file, "labels"))
    if len(images) != len(labels):
        raise InputError(
            f"{images_file} has {len(images)} images for {len(labels)} labels; "
            "take both files from one data set"
        )
    return Split(images.unsqueeze(1), labels)


def _find(folder: Path, part: str, content: Literal["images", "labels"]) -> Path:
    """Return the file, gzipped or not. Some programs unpack it with a dot before "idx"."""
    usual = f"{part}-{content}-idx{_AXES[content]}-ubyte"
    dotted = usual.replace("-idx", ".idx")
    for name in (f"{usual}.gz", usual, f"{dotted}.gz", dotted):
        if (folder / name).is_file():
            return folder / name
    raise InputError(f"{folder} must hold {usual}.gz or {usual}, and has neither")


def _entries(path: Path, content: Literal["images", "labels"]) -> IntArray:
    axes = _AXES[content]
    signature = bytes([0, 0, _UNSIGNED_BYTES, axes])
    header_bytes = len(signature) + axes * _LENGTH.itemsize
    data = unpacked_bytes(path)
    if not data.startswith(signature) or len(data) <= header_bytes:
        raise ValueError(f"it is not an IDX file of {content}")
    shape = np.frombuffer(data, _LENGTH, count=axes, offset=len(signature)).tolist()
    entries = np.frombuffer(data, np.uint8, offset=header_bytes)
    if entries.size != math.prod(shape):
        raise ValueError(f"its header gives the shape {shape}, and {entries.size} bytes follow")
    return entries.reshape(shape)
