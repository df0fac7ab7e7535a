"""MNIST, Fashion-MNIST and CIFAR-10: downloading them, reading their files, and choosing images."""

import gzip
import math
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from collapsetheory._core.checks import choice
from collapsetheory._core.errors import InputError, require
from collapsetheory._core.files import StrPath, output_folder

CLASSES = 10
MAX_FILE_BYTES = 2**29  # the largest real file unpacks to 47 MB
_IDX = ("train-images-idx3", "train-labels-idx1", "t10k-images-idx3", "t10k-labels-idx1")
_IDX_FILES = tuple(f"{stem}-ubyte.gz" for stem in _IDX)
_CIFAR_ARCHIVE = "cifar-10-binary.tar.gz"
_CIFAR_FOLDER = "cifar-10-batches-bin"
_CIFAR_FILES = (*(f"data_batch_{k}.bin" for k in range(1, 6)), "test_batch.bin")
_CIFAR_RECORD = 1 + 3 * 32 * 32


class _Source(NamedTuple):
    address: str
    files: tuple[str, ...]
    sha256: tuple[str, ...]
    subfolder: str  # where torchvision, or unpacking the archive, leaves the files


SOURCES = {
    "mnist": _Source(
        "https://storage.googleapis.com/cvdf-datasets/mnist/",
        _IDX_FILES,
        (
            "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
            "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
            "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
            "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
        ),
        "MNIST/raw",
    ),
    "fashion-mnist": _Source(
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
        _IDX_FILES,
        (
            "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
            "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
            "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
            "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
        ),
        "FashionMNIST/raw",
    ),
    "cifar-10": _Source(
        "https://www.cs.toronto.edu/~kriz/",
        (_CIFAR_ARCHIVE,),
        ("c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",),
        _CIFAR_FOLDER,
    ),
}


class Split(NamedTuple):
    """Images, (N, channels, height, width), and their labels, (N,)."""

    images: Tensor
    labels: Tensor


class Splits(NamedTuple):
    """What an experiment trains on, tunes on and reports on."""

    train: Split
    validation: Split
    test: Split


def download(dataset: str, folder: StrPath | None = None, *, progress: bool = False) -> Path:
    """Fetch a data set's files, unless they are there already, and check their SHA-256 sums.

    Args:
        dataset: "mnist", "fashion-mnist" or "cifar-10".
        folder: Where to keep them. The default is in the user's cache folder.
        progress: Show a progress bar.

    Returns:
        The folder, for `load_images`.
    """
    source = SOURCES[choice("dataset", dataset, SOURCES)]
    require("pooch", "torch")
    import pooch

    home = output_folder(pooch.os_cache("collapsetheory") / dataset if folder is None else folder)
    logger = pooch.get_logger()
    was_disabled, logger.disabled = logger.disabled, not progress
    try:
        for name, checksum in zip(source.files, source.sha256, strict=True):
            pooch.retrieve(source.address + name, checksum, name, home, progressbar=progress)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot download {source.address}{name}: {error}\nTry again, or put "
            f"{', '.join(source.files)} in a folder and name it (--data)"
        ) from None
    finally:
        logger.disabled = was_disabled
    return home


def load_images(dataset: str, folder: StrPath) -> tuple[Split, Split]:
    """Read a data set's training and test images, as bytes, from a folder.

    The folder holds the four IDX files, gzipped or not, or CIFAR-10's binary version, unpacked or
    not. torchvision's MNIST and Fashion-MNIST folders work too. The files' structure is checked,
    and their checksums are not, since distributions recompress them.
    """
    source = SOURCES[choice("dataset", dataset, SOURCES)]
    home = Path(folder).expanduser()
    if not home.is_dir():
        raise InputError(f"the data must be a folder of {dataset} files, but {home} is no folder")
    if (home / source.subfolder).is_dir():
        home /= source.subfolder
    train, test = _cifar(home) if dataset == "cifar-10" else (_pair(home, 0), _pair(home, 2))
    if train.images.shape[1:] != test.images.shape[1:]:
        raise InputError(
            f"the training and test images in {home} must have one shape, got "
            f"{tuple(train.images.shape[1:])} and {tuple(test.images.shape[1:])}"
        )
    return train, test


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, KeyError, ValueError, zlib.error, tarfile.TarError) as error:
        raise InputError(
            f"cannot read {path}: {error}. Replace it with a complete copy of the right file"
        ) from None


def _bytes(path: Path) -> bytes:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise ValueError(f"it holds over {MAX_FILE_BYTES:,} bytes")
    return content


def _labels(values: np.ndarray) -> Tensor:
    if values.max() >= CLASSES:
        raise ValueError(f"labels must be from 0 to {CLASSES - 1}, got {values.max()}")
    return torch.tensor(values, dtype=torch.int64)


def _idx(home: Path, stem: str) -> Tensor:
    spellings = (stem, stem.replace("-idx", ".idx"))
    names = [f"{spelling}-ubyte{suffix}" for spelling in spellings for suffix in (".gz", "")]
    path = next((home / name for name in names if (home / name).is_file()), None)
    if path is None:
        raise InputError(f"{home} must hold {names[0]} or {names[1]}, and has neither")
    axes = int(stem[-1])
    with _reading(path):
        content, start = _bytes(path), 4 + 4 * axes
        if content[:4] != bytes([0, 0, 8, axes]) or len(content) <= start:
            raise ValueError(f"it is not an IDX file of {stem.split('-')[1]}")
        shape = np.frombuffer(content, ">u4", axes, offset=4).tolist()
        values = np.frombuffer(content, np.uint8, offset=start)
        if values.size != math.prod(shape):
            raise ValueError(f"its header gives the shape {shape}, and {values.size} bytes follow")
        return _labels(values) if axes == 1 else torch.tensor(values.reshape(shape)).unsqueeze(1)


def _pair(home: Path, first: int) -> Split:
    images, labels = (_idx(home, stem) for stem in _IDX[first : first + 2])
    if len(images) != len(labels):
        raise InputError(
            f"{_IDX[first]} in {home} has {len(images)} images for {len(labels)} labels; "
            "take both files from one data set"
        )
    return Split(images, labels)


def _records(content: bytes) -> Split:
    if not content or len(content) % _CIFAR_RECORD:
        raise ValueError(f"{len(content)} bytes do not divide into records of {_CIFAR_RECORD}")
    table = np.frombuffer(content, np.uint8).reshape(-1, _CIFAR_RECORD)
    return Split(torch.tensor(table[:, 1:]).reshape(-1, 3, 32, 32), _labels(table[:, 0]))


def _cifar(home: Path) -> tuple[Split, Split]:
    batches = []
    if (home / _CIFAR_FILES[0]).exists():
        for name in _CIFAR_FILES:
            with _reading(home / name):
                batches.append(_records(_bytes(home / name)))
    elif (home / _CIFAR_ARCHIVE).exists():
        with _reading(home / _CIFAR_ARCHIVE), tarfile.open(home / _CIFAR_ARCHIVE) as archive:
            for name in _CIFAR_FILES:
                member = archive.getmember(f"{_CIFAR_FOLDER}/{name}")
                if member.size > MAX_FILE_BYTES or not (file := archive.extractfile(member)):
                    raise ValueError(f"{name} is not a file of at most {MAX_FILE_BYTES:,} bytes")
                batches.append(_records(file.read()))
    else:
        raise InputError(
            f"{home} must hold {_CIFAR_ARCHIVE} or its {_CIFAR_FILES[0]} to {_CIFAR_FILES[-1]}, "
            "and has neither. CIFAR-10's Python version is a pickle, and is not read"
        )
    if len({len(batch.labels) for batch in batches[:-1]}) > 1:
        raise InputError(f"the training batches in {home} differ in length: one is cut short")
    return Split(*map(torch.cat, zip(*batches[:-1], strict=True))), batches[-1]


def prepare(
    train: Split,
    test: Split,
    per_class: int | None,
    size: int | None,
    held_out: float,
    device: torch.device,
) -> Splits:
    """Choose images, resize them, and standardise each channel as the training images require.

    The last `held_out` of the training file is for validation. Of the rest, training takes all,
    or the first `per_class` of each class.
    """
    cut = len(train.labels) - math.ceil(held_out * len(train.labels))
    members = [(train.labels[:cut] == label).nonzero()[:, 0] for label in range(CLASSES)]
    fewest = min(map(len, members))
    if fewest < (per_class or 1):
        raise InputError(
            f"training needs {per_class or 1} images of each class, and one class has {fewest}; "
            "lower per_class, or use the complete files"
        )
    chosen = torch.cat([rows[:per_class] for rows in members]).sort().values

    def take(split: Split, rows: Tensor | slice) -> Split:
        images = split.images[rows].float()
        if size is not None:
            images = functional.adaptive_avg_pool2d(images, size)
        return Split(images, split.labels[rows])

    splits = Splits(take(train, chosen), take(train, slice(cut, None)), take(test, slice(None)))
    spread, mean = torch.std_mean(splits.train.images, (0, 2, 3), keepdim=True)
    if not spread.all():
        raise InputError("the training images must vary, but a channel has one value throughout")
    for split in splits:
        split.images.sub_(mean).div_(spread)
    return Splits(*(Split(x.to(device), y.to(device)) for x, y in splits))
