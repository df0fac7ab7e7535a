"""The patches of samples in finitely many dimensions, with Gaussian noise on every one."""

import math
from typing import Annotated, NamedTuple

import numpy as np
import torch
from torch import Tensor

from collapsetheory._core.errors import InputError
from collapsetheory.multiview._random import Stream, generator, standard_normal
from collapsetheory.multiview.data._levels import Levels, feature_patches
from collapsetheory.multiview.data._samples import MAX_ENTRIES, Samples


class NoisyPatches(NamedTuple):
    """All the patches of some samples, without padding, in float32 on the CPU.

    Attributes:
        rows: (patches, dimension). The features are the first axes. The last rows are each sample's
            patch of pure noise.
        owners: (patches,): the sample that each belongs to.
        sample_count: The number of samples.
    """

    rows: Annotated[Tensor, "patch", "dimension"]
    owners: Annotated[Tensor, "patch"]
    sample_count: int


def noisy_patches(samples: Samples) -> NoisyPatches:
    """Write out samples of a finite setting. The same samples always get the same noise."""
    setting, count = samples.setting, len(samples)
    dimension = setting.dimension
    if dimension is None:
        raise InputError("noisy patches need a setting with a finite dimension")
    levels = Levels.of(setting)
    owners, features, patch_levels = feature_patches(samples.levels.numpy(), levels)
    total = len(owners) + count
    if total * dimension > MAX_ENTRIES:
        raise InputError(
            f"patches × dimension must be at most {MAX_ENTRIES:,}, got {total:,} × {dimension:,}; "
            "use fewer samples at a time, fewer view_patches or a lower dimension"
        )

    source = generator((Stream.PATCH_NOISE, *samples.key))
    rows = standard_normal(source, (total, dimension))
    with_feature, pure_noise = rows[: len(owners)], rows[len(owners) :]
    with_feature *= setting.patch_noise_norm / math.sqrt(dimension)
    pure_noise *= setting.noise_norm / math.sqrt(dimension)
    strengths = np.array(levels.patch_strengths)[patch_levels]
    with_feature.numpy()[np.arange(len(owners)), features] += strengths

    along_features = source.random((total, setting.feature_count), dtype=np.float32)
    rows[:, : setting.feature_count] += setting.feature_noise * torch.from_numpy(along_features)
    return NoisyPatches(rows, torch.from_numpy(np.concatenate([owners, np.arange(count)])), count)
