"""Random numbers by key.

Everything random is drawn on the CPU from a key, a tuple of whole numbers that says what it is for.
So a model or a sample is the same on every device, whatever else is drawn beside it.
"""

from enum import IntEnum
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor

from collapsetheory._core.checks import whole

Key: TypeAlias = tuple[int, ...]

SEED_COUNT = 2**32  # numpy would read a larger seed as two numbers of a key


class Stream(IntEnum):
    """The first number of a key. It keeps the uses of one seed independent."""

    DATA = 1
    TEST = 2
    MEMBER = 3
    STUDENT = 4
    FEATURES = 5
    PATCHES = 6
    CONTRAST = 7
    PATCH_NOISE = 8
    TEST_NOISE = 9


def checked_seed(seed: object) -> int:
    """Return `seed`, if it can be part of a key."""
    return whole("seed", seed, 0, SEED_COUNT - 1)


def generator(key: Key) -> np.random.Generator:
    """Return the random numbers of a key."""
    # numpy pads a seed with zeros, so without its length (1, 2) would be the key (1, 2, 0).
    return np.random.default_rng([len(key), *key])


def standard_normal(source: np.random.Generator, shape: tuple[int, ...]) -> Tensor:
    """Return independent standard normal numbers, in float32 on the CPU."""
    return torch.from_numpy(source.standard_normal(shape, dtype=np.float32))
