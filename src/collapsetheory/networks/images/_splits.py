"""Labelled images, and their division into those for training, tuning and testing."""

import math
from collections.abc import Iterator
from typing import Annotated, NamedTuple, TypeAlias

import torch
from torch import Tensor
from torch.nn import functional

from collapsetheory._core.errors import InputError

Images: TypeAlias = Annotated[Tensor, "sample", "channel", "row", "column"]

CLASSES = 10  # in each of the data sets
_ALL_BUT_THE_CHANNELS = (0, 2, 3)


class Split(NamedTuple):
    """Images, (N, channels, height, width), and their labels, (N,)."""

    images: Images
    labels: Annotated[Tensor, "sample"]

    def take(self, rows: Tensor | slice) -> "Split":
        """Return some of the samples."""
        return Split(self.images[rows], self.labels[rows])

    def batches(self, size: int) -> Iterator["Split"]:
        """Yield all the samples in order, `size` at a time."""
        for start in range(0, len(self.labels), size):
            yield self.take(slice(start, start + size))

    def to(self, device: torch.device) -> "Split":
        """Return the samples on a device."""
        return Split(self.images.to(device), self.labels.to(device))


class Splits(NamedTuple):
    """What an experiment trains on, tunes on and reports on."""

    train: Split
    validation: Split
    test: Split

    def to(self, device: torch.device) -> "Splits":
        """Return all three on a device."""
        return Splits(self.train.to(device), self.validation.to(device), self.test.to(device))


def prepare(
    train: Split,
    test: Split,
    *,
    per_class: int | None = None,
    size: int | None = None,
    held_out: float = 0.0,
) -> Splits:
    """Choose images, resize them, and give each channel mean 0 and variance 1 on the training set.

    Do this on the CPU, and move the result. Every device then trains on the same numbers, also one
    that cannot resize to any size.

    Args:
        train: The training file's images, as bytes.
        test: The test file's.
        per_class: Train on the first so many images of each class, or on all if None.
        size: The side to which images are averaged down, or None to leave them.
        held_out: The share of `train`, at its end, that is for validation.

    Examples:
        >>> file = Split(torch.arange(40).view(40, 1, 1, 1), torch.arange(40) % 10)
        >>> [len(split.labels) for split in prepare(file, file, per_class=2, held_out=0.1)]
        [20, 4, 40]
    """
    first_held_out = len(train.labels) - math.ceil(held_out * len(train.labels))
    chosen = _first_of_each_class(train.labels[:first_held_out], per_class)
    splits = Splits(
        train=_resized(train.take(chosen), size),
        validation=_resized(train.take(slice(first_held_out, None)), size),
        test=_resized(test, size),
    )
    spread, mean = torch.std_mean(splits.train.images, _ALL_BUT_THE_CHANNELS, keepdim=True)
    if (spread == 0).any():
        raise InputError("the training images must vary, but a channel has one value throughout")
    for split in splits:
        split.images.sub_(mean).div_(spread)
    return splits


def _first_of_each_class(labels: Tensor, per_class: int | None) -> Annotated[Tensor, "sample"]:
    """The rows of the chosen samples, in the file's order."""
    rows_by_class = [(labels == label).nonzero().flatten() for label in range(CLASSES)]
    needed = 1 if per_class is None else per_class
    fewest = min(len(rows) for rows in rows_by_class)
    if fewest < needed:
        raise InputError(
            f"training needs {needed} images of each class, and one class has {fewest}; "
            "lower per_class, or use the complete files"
        )
    return torch.cat([rows[:per_class] for rows in rows_by_class]).sort().values


def _resized(split: Split, size: int | None) -> Split:
    """A float32 copy, which may be changed in place."""
    images = split.images.to(torch.float32, copy=True)
    if size is not None:
        images = functional.adaptive_avg_pool2d(images, size)
    return Split(images, split.labels)
