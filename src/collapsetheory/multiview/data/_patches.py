"""Samples written out as patches in finitely many dimensions, which any model can read."""

from typing import Annotated, NamedTuple

import numpy as np
import torch
from torch import Tensor

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory._core.checks import shown, whole
from collapsetheory._core.devices import DeviceChoice, choose_device
from collapsetheory._core.errors import InputError
from collapsetheory.multiview._random import Stream, checked_seed, generator
from collapsetheory.multiview.data._levels import ABSENT, Levels
from collapsetheory.multiview.data._samples import MAX_ENTRIES, Samples


class Patches(NamedTuple):
    """Explicit samples.

    Attributes:
        inputs: (samples, patches, dimension). Each sample's patches are in random order, and those
            that it does not need are zero.
        labels: (samples,).
        features: (2 classes, dimension), orthonormal rows.
        noise: (samples, dimension): each sample's noise patch.
    """

    inputs: Annotated[Tensor, "sample", "patch", "dimension"]
    labels: Annotated[Tensor, "sample"]
    features: Annotated[Tensor, "feature", "dimension"]
    noise: Annotated[Tensor, "sample", "dimension"]


def patches(
    samples: Samples,
    dimension: int,
    *,
    orthogonal_noise: bool = False,
    seed: int = 0,
    dtype: torch.dtype = torch.float32,
    device: DeviceChoice = "cpu",
) -> Patches:
    """Write samples out as patches, with the features in random orthonormal directions.

    The noise patch is uniform on the sphere of radius ``setting.noise_norm`` in the orthogonal
    complement of the features.

    Args:
        samples: From `draw`.
        dimension: At least 2 classes, plus one if there is noise.
        orthogonal_noise: Make the noise patches orthogonal to each other as well, as they are in
            `Networks`. This needs one more dimension for each sample.
        seed: Of the features' directions. Use the same one for training and test samples.
        dtype: Of the result.
        device: Of the result, which is the same on every device.

    Examples:
        >>> from collapsetheory.multiview import Setting, draw
        >>> samples = draw(Setting(classes=5, foreign=1), 10)
        >>> x = patches(samples, 64, dtype=torch.float64)
        >>> torch.allclose(x.inputs.sum(1) @ x.features.T, samples.strengths)
        True
    """
    dimension = whole("dimension", dimension, _least_dimension(samples, orthogonal_noise))
    seed = checked_seed(seed)
    if not isinstance(dtype, torch.dtype) or not dtype.is_floating_point:
        raise InputError(f"dtype must be one of torch's floating types, got {shown(dtype)}")
    device = choose_device(device)
    patch_counts = _patch_counts(samples)
    width = int(patch_counts.sum(1).max()) + 1  # the one is for the noise
    if len(samples) * width * dimension > MAX_ENTRIES:
        raise InputError(
            f"samples × patches × dimension must be at most {MAX_ENTRIES:,}, got "
            f"{len(samples):,} × {width} × {dimension:,}; draw fewer samples at a time"
        )

    feature_source = generator((Stream.FEATURES, seed))
    gaussian = feature_source.standard_normal((dimension, samples.setting.feature_count))
    features = np.linalg.qr(gaussian).Q.T
    source = generator((Stream.PATCHES, seed, *samples.key))
    noise = torch.from_numpy(_noise(samples, features, orthogonal_noise, source)).to(dtype)

    # Each sample gets its slots in a random order: the first for the noise, the rest for features.
    slots = source.permuted(np.tile(np.arange(width), (len(samples), 1)), axis=1)
    inputs = _feature_patches(samples, features, slots[:, 1:], dtype)
    inputs[np.arange(len(samples)), slots[:, 0]] = noise
    return Patches(
        inputs=inputs.to(device),
        labels=samples.labels.to(device),
        features=torch.from_numpy(features).to(device, dtype),
        noise=noise.to(device),
    )


def _least_dimension(samples: Samples, orthogonal_noise: bool) -> int:
    """The dimensions that the features and the noise need."""
    setting = samples.setting
    if setting.noise_norm == 0:
        return setting.feature_count
    return setting.feature_count + (len(samples) if orthogonal_noise else 1)


def _patch_counts(samples: Samples) -> Annotated[IntArray, "sample", "feature"]:
    """On how many patches each feature lies."""
    levels = samples.levels.numpy()
    by_level = np.array(Levels.of(samples.setting).patch_counts)
    return np.where(levels == ABSENT, 0, by_level[levels])


def _noise(
    samples: Samples,
    features: Annotated[FloatArray, "feature", "dimension"],
    orthogonal: bool,
    source: np.random.Generator,
) -> Annotated[FloatArray, "sample", "dimension"]:
    """Gaussian patches, less their parts along the features, scaled to the setting's norm."""
    shape = (len(samples), features.shape[1])
    if samples.setting.noise_norm == 0:
        return np.zeros(shape)
    noise: FloatArray = source.standard_normal(shape)
    noise -= noise @ features.T @ features
    if orthogonal:
        noise = np.linalg.qr(noise.T).Q.T
    noise *= samples.setting.noise_norm / np.linalg.norm(noise, axis=1, keepdims=True)
    return noise


def _feature_patches(
    samples: Samples,
    features: Annotated[FloatArray, "feature", "dimension"],
    slots: Annotated[IntArray, "sample", "patch"],
    dtype: torch.dtype,
) -> Annotated[Tensor, "sample", "patch", "dimension"]:
    """Each sample's feature patches in the first of its `slots`, and zeros in one more patch."""
    patch_counts = _patch_counts(samples)
    is_used = np.arange(slots.shape[1]) < patch_counts.sum(1, keepdims=True)

    # These have one entry for each patch, sample by sample and feature by feature.
    cells = np.repeat(np.arange(patch_counts.size), patch_counts.ravel())
    sample, feature = np.unravel_index(cells, patch_counts.shape)
    level = samples.levels.numpy()[sample, feature].astype(int)

    strengths = np.array(Levels.of(samples.setting).patch_strengths)
    by_level_and_feature = (strengths[:, None, None] * features).reshape(-1, features.shape[1])

    # Each patch is a row of this table, whose first row is zero.
    table = torch.from_numpy(np.vstack([np.zeros(features.shape[1]), by_level_and_feature]))
    rows = np.zeros((len(samples), slots.shape[1] + 1), dtype=np.int64)
    rows[sample, slots[is_used]] = 1 + level * len(features) + feature
    return torch.embedding(table.to(dtype), torch.from_numpy(rows))
