"""The same data and the same network on explicit patches, in finitely many dimensions."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from collapsetheory._core.checks import whole
from collapsetheory._core.devices import DeviceChoice, choose_device, full_precision
from collapsetheory._core.errors import InputError
from collapsetheory.multiview._distribution import (
    MAX_ENTRIES,
    Samples,
    Stream,
    checked_seed,
    generator,
    level_table,
)
from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview._table import smoothed_relu


class Patches(NamedTuple):
    """Explicit samples.

    Attributes:
        inputs: (samples, patches, dimension). Each sample's patches are in random order, and those
            that it does not need are zero.
        labels: (samples,).
        features: (2 classes, dimension), orthonormal rows.
        noise: (samples, dimension): each sample's noise patch.
    """

    inputs: Tensor
    labels: Tensor
    features: Tensor
    noise: Tensor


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
        device: Of the result.

    Examples:
        >>> from collapsetheory.multiview import draw
        >>> samples = draw(Setting(classes=5, foreign=1), 10)
        >>> x = patches(samples, 64, dtype=torch.float64)
        >>> torch.allclose(x.inputs.sum(1) @ x.features.T, samples.strengths)
        True
    """
    setting, count, span = samples.setting, len(samples), 2 * samples.setting.classes
    spare = (count if orthogonal_noise else 1) if setting.noise_norm else 0
    dimension = whole("dimension", dimension, span + spare)
    device = choose_device(device)
    strength, copies = (x.numpy() for x in level_table(setting))
    levels = samples.levels.numpy()
    copies = copies[levels] * (levels >= 0)
    used = copies.sum(1)
    width = int(used.max()) + 1
    if count * width * dimension > MAX_ENTRIES:
        raise InputError(
            f"samples × patches × dimension must be at most {MAX_ENTRIES:,}, got {count:,} × "
            f"{width} × {dimension:,}; draw fewer samples at a time"
        )

    directions = generator(Stream.FEATURES, checked_seed(seed)).standard_normal((dimension, span))
    features = np.linalg.qr(directions).Q.T
    rng = generator(Stream.PATCHES, seed, *samples.key)
    noise = np.zeros((count, dimension))
    if setting.noise_norm:
        noise = rng.standard_normal(noise.shape)
        noise -= noise @ features.T @ features
        noise = np.linalg.qr(noise.T).Q.T if orthogonal_noise else noise
        noise *= setting.noise_norm / np.linalg.norm(noise, axis=1, keepdims=True)

    row, feature = np.divmod(np.repeat(np.arange(levels.size), copies.ravel()), span)
    slots = rng.permuted(np.tile(np.arange(width), (count, 1)), axis=1)
    slot = slots[:, 1:][np.arange(width - 1) < used[:, None]]
    inputs = torch.zeros(count, width, dimension, dtype=dtype)
    vectors = torch.from_numpy(strength[:, None, None] * features).to(dtype)
    inputs[row, slot] = vectors[levels[row, feature].astype(int), feature]
    noise_patches = torch.from_numpy(noise).to(dtype)
    inputs[np.arange(count), slots[:, 0]] = noise_patches
    parts = (inputs, samples.labels, torch.from_numpy(features).to(dtype), noise_patches)
    return Patches(*(part.to(device) for part in parts))


class PatchNetwork(nn.Module):
    """F_i(X) = Σ_r Σ_p act(⟨w_ir, x_p⟩) on inputs of shape (..., patches, dimension).

    Attributes:
        weight: (classes, neurons, dimension), Gaussian of scale ``setting.init_scale`` at first.

    Examples:
        >>> PatchNetwork(Setting(classes=5), 64)(torch.zeros(10, 3, 64)).shape
        torch.Size([10, 5])
    """

    def __init__(self, setting: Setting, dimension: int, *, seed: int = 0) -> None:
        super().__init__()
        self.setting = setting
        shape = (setting.classes, setting.neurons, whole("dimension", dimension))
        normal = generator(Stream.MEMBER, checked_seed(seed)).standard_normal(shape, np.float32)
        self.weight = nn.Parameter(setting.init_scale * torch.from_numpy(normal))

    def hidden(self, inputs: Tensor) -> Tensor:
        """(..., classes, neurons): each neuron's activation, summed over patches."""
        with full_precision:
            z = torch.einsum("...pd,krd->...pkr", inputs, self.weight)
        return smoothed_relu(z, self.setting).sum(-3)

    def forward(self, inputs: Tensor) -> Tensor:
        """(..., classes): the logits."""
        return self.hidden(inputs).sum(-1)
