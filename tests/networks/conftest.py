"""Small files in the real formats."""

import gzip
import io
import struct
import tarfile
from dataclasses import replace

import numpy as np
import pytest
import torch

from collapsetheory.networks.images import DATASETS

CIFAR_NAMES = [*(f"data_batch_{k}.bin" for k in range(1, 6)), "test_batch.bin"]


@pytest.fixture(autouse=True)
def _seeded_and_offline(monkeypatch):
    """No test can reach a real address: requests refuses this scheme before it opens a socket."""
    for name, source in DATASETS.items():
        monkeypatch.setitem(DATASETS, name, replace(source, address="httpnone://none/"))
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        yield


def idx_bytes(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


def write_idx(folder, images, labels, cut):
    """Write the first `cut` images for training, and the others for testing."""
    folder.mkdir(parents=True, exist_ok=True)
    for part, rows in (("train", slice(cut)), ("t10k", slice(cut, None))):
        for name, array in (("images-idx3", images), ("labels-idx1", labels)):
            content = gzip.compress(idx_bytes(array[rows].astype(np.uint8)), 1)
            (folder / f"{part}-{name}-ubyte.gz").write_bytes(content)
    return folder


def random_images(count, *shape, seed=0):
    images = np.random.default_rng(seed).integers(256, size=(count, *shape), dtype=np.uint8)
    return images, np.arange(count, dtype=np.uint8) % 10


def write_cifar(folder, images, labels):
    """Write the archive, with a sixth of the images in each batch."""
    folder.mkdir(parents=True, exist_ok=True)
    records = [bytes([y]) + x.tobytes() for x, y in zip(images, labels, strict=True)]
    size = len(records) // 6
    with tarfile.open(folder / "cifar-10-binary.tar.gz", "w:gz") as archive:
        for k, name in enumerate(CIFAR_NAMES):
            content = b"".join(records[k * size : (k + 1) * size])
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return folder


@pytest.fixture
def mnist(tmp_path):
    return write_idx(tmp_path / "mnist", *random_images(40, 28, 28), cut=30)


@pytest.fixture
def cifar(tmp_path):
    return write_cifar(tmp_path / "cifar", *random_images(18, 3, 32, 32))


@pytest.fixture(scope="session")
def digits(tmp_path_factory):
    from sklearn.datasets import load_digits

    data = load_digits()
    return write_idx(tmp_path_factory.mktemp("digits"), 15 * data.images, data.target, cut=1500)
