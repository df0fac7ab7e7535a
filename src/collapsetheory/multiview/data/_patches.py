"""Samples written out as patches in finitely many dimensions, which any model can read."""

from typing import Annotated, NamedTuple

import numpy as np
import torch
from torch import Tensor

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.checks import shown, whole
from collapsetheory._core.devices import DeviceChoice, choose_device
from collapsetheory._core.errors import InputError
from collapsetheory.multiview._random import Stream, checked_seed, generator
from collapsetheory.multiview.data._levels import Levels, feature_patches
from collapsetheory.multiview.data._noisy import noisy_patches
from collapsetheory.multiview.data._samples import MAX_ENTRIES, Samples


class Patches(NamedTuple):
    """Explicit samples.

    Attributes:
        inputs: (samples, patches, dimension). Each sample's patches are in random order, and those
            that it does not need are zero.
        labels: (samples,).
        features: (features, dimension), orthonormal rows.
        noise: (samples, dimension): each sample's noise patch.
    """

    inputs: Annotated[Tensor, "sample", "patch", "dimension"]
    labels: Annotated[Tensor, "sample"]
    features: Annotated[Tensor, "feature", "dimension"]
    noise: Annotated[Tensor, "sample", "dimension"]


def patches(
    samples: Samples,
    dimension: int | None = None,
    *,
    orthogonal_noise: bool = False,
    seed: int = 0,
    dtype: torch.dtype = torch.float32,
    device: DeviceChoice = "cpu",
) -> Patches:
    """Write samples out as patches.

    If their setting has a dimension, these are the very patches that its networks read, with the
    features on the first axes. Otherwise the features are random orthonormal directions, and the
    noise patch is uniform on the sphere of radius ``setting.noise_norm`` in their complement.

    Args:
        samples: From `draw`.
        dimension: For a setting without one. At least the number of features, plus one if there is
            noise.
        orthogonal_noise: Make the noise patches orthogonal to each other as well, as they are in
            `Networks`. This needs one more dimension for each sample.
        seed: Of the patches' order and of any random directions. Use the same one for training and
            test samples.
        dtype: Of the result.
        device: Of the result, which is the same on every device.

    Examples:
        >>> from collapsetheory.multiview import Setting, draw
        >>> samples = draw(Setting(classes=5, foreign=1), 10)
        >>> x = patches(samples, 64, dtype=torch.float64)
        >>> torch.allclose(x.inputs.sum(1) @ x.features.T, samples.strengths)
        True
    """
    setting = samples.setting
    seed = checked_seed(seed)
    dimension = _checked_dimension(samples, dimension, orthogonal_noise)
    if not isinstance(dtype, torch.dtype) or not dtype.is_floating_point:
        raise InputError(f"dtype must be one of torch's floating types, got {shown(dtype)}")
    device = choose_device(device)
    levels = Levels.of(setting)
    with_feature = feature_patches(samples.levels.numpy(), levels)
    patch_counts = np.bincount(with_feature.sample, minlength=len(samples))
    width = int(patch_counts.max()) + 1  # the one is for the noise
    if len(samples) * width * dimension > MAX_ENTRIES:
        raise InputError(
            f"samples × patches × dimension must be at most {MAX_ENTRIES:,}, got "
            f"{len(samples):,} × {width} × {dimension:,}; draw fewer samples at a time"
        )

    source = generator((Stream.PATCHES, seed, *samples.key))
    if setting.dimension is None:
        gaussian = generator((Stream.FEATURES, seed)).standard_normal(
            (dimension, setting.feature_count)
        )
        features = np.linalg.qr(gaussian).Q.T
        noise = torch.from_numpy(_noise(samples, features, orthogonal_noise, source)).to(dtype)
        by_level = np.multiply.outer(levels.patch_strengths, features)
        rows = torch.from_numpy(by_level).to(dtype)[with_feature.level, with_feature.feature]
    else:
        features = np.eye(setting.feature_count, dimension)
        all_rows = noisy_patches(samples).rows.to(dtype)
        rows, noise = all_rows[: -len(samples)], all_rows[-len(samples) :]

    # Each sample gets its slots in a random order: the first for the noise, the rest for features.
    slots = source.permuted(np.tile(np.arange(width), (len(samples), 1)), axis=1)
    is_used = np.arange(width - 1) < patch_counts[:, None]
    inputs = torch.zeros((len(samples), width, dimension), dtype=dtype)
    inputs[with_feature.sample, slots[:, 1:][is_used]] = rows
    inputs[np.arange(len(samples)), slots[:, 0]] = noise
    return Patches(
        inputs=inputs.to(device),
        labels=samples.labels.to(device),
        features=torch.from_numpy(features).to(device, dtype),
        noise=noise.to(device),
    )


def _checked_dimension(samples: Samples, dimension: int | None, orthogonal_noise: bool) -> int:
    """Return the setting's own dimension, or one that has room for the features and the noise."""
    setting = samples.setting
    if setting.dimension is not None:
        if orthogonal_noise or dimension not in (None, setting.dimension):
            raise InputError(
                f"these samples have {setting.dimension} dimensions and Gaussian noise; "
                "omit dimension and orthogonal_noise"
            )
        return setting.dimension
    for_noise = len(samples) if orthogonal_noise else 1
    least = setting.feature_count + (for_noise if setting.noise_norm > 0 else 0)
    return whole("dimension", dimension, least)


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
