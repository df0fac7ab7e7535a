"""CIFAR-10's binary format: five training batches and a test batch, in an archive or unpacked.

A batch is a row of records. Each holds a label, and then the red, green and blue planes.
"""

import math
import tarfile
from pathlib import Path

import numpy as np
import torch

from collapsetheory._core.errors import InputError
from collapsetheory.networks.images._reading import (
    MAX_FILE_BYTES,
    as_labels,
    reading,
    unpacked_bytes,
)
from collapsetheory.networks.images._splits import Split

ARCHIVE = "cifar-10-binary.tar.gz"
FOLDER_IN_THE_ARCHIVE = "cifar-10-batches-bin"
_BATCHES = [f"data_batch_{number}.bin" for number in range(1, 6)] + ["test_batch.bin"]
_IMAGE_SHAPE = (3, 32, 32)
_RECORD_BYTES = 1 + math.prod(_IMAGE_SHAPE)


def read_cifar_folder(folder: Path) -> tuple[Split, Split]:
    """Return the training and the test images of a folder with the batches or their archive."""
    if (folder / _BATCHES[0]).exists():
        batches = [_read_file(folder / name) for name in _BATCHES]
    elif (folder / ARCHIVE).exists():
        with reading(folder / ARCHIVE), tarfile.open(folder / ARCHIVE) as archive:
            batches = [_read_member(archive, name) for name in _BATCHES]
    else:
        raise InputError(
            f"{folder} must hold {ARCHIVE} or its {_BATCHES[0]} to {_BATCHES[-1]}, "
            "and has neither. CIFAR-10's Python version is a pickle, and is not read"
        )
    test = batches.pop()
    if len({len(batch.labels) for batch in batches}) > 1:
        raise InputError(f"the training batches in {folder} differ in length: one is cut short")
    images = torch.cat([batch.images for batch in batches])
    labels = torch.cat([batch.labels for batch in batches])
    return Split(images, labels), test


def _read_file(path: Path) -> Split:
    with reading(path):
        return _decoded(unpacked_bytes(path))


def _read_member(archive: tarfile.TarFile, name: str) -> Split:
    member = archive.getmember(f"{FOLDER_IN_THE_ARCHIVE}/{name}")
    file = archive.extractfile(member)
    if file is None or member.size > MAX_FILE_BYTES:
        raise ValueError(f"{name} is not a file of at most {MAX_FILE_BYTES:,} bytes")
    return _decoded(file.read())


def _decoded(data: bytes) -> Split:
    if len(data) == 0 or len(data) % _RECORD_BYTES != 0:
        raise ValueError(f"{len(data)} bytes do not divide into records of {_RECORD_BYTES}")
    records = np.frombuffer(data, np.uint8).reshape(-1, _RECORD_BYTES)
    images = torch.unflatten(torch.tensor(records[:, 1:]), 1, _IMAGE_SHAPE)
    return Split(images, as_labels(records[:, 0]))
