"""Untrained networks: the draw of the lottery."""

from collections.abc import Sequence

import torch

from collapsetheory._core.checks import choice, whole
from collapsetheory._core.devices import DeviceChoice, choose_device
from collapsetheory._core.errors import InputError
from collapsetheory.multiview._random import Key, Stream, checked_seed, generator, standard_normal
from collapsetheory.multiview.data._samples import Samples
from collapsetheory.multiview.model._networks import Networks, checked_weight_count


def initialise(
    data: Samples | Sequence[Samples],
    models: int = 1,
    *,
    seed: int = 0,
    device: DeviceChoice = None,
    dtype: torch.dtype = torch.float32,
) -> Networks:
    """Return `models` untrained networks for each training set, with weights from N(0, σ₀²).

    A network depends on `seed`, its training set's seed and its place among the `models` alone.
    The result lists the first set's models first.

    Examples:
        >>> from collapsetheory.multiview import Setting, draw
        >>> initialise(draw(Setting(neurons=8)), 3).weights.shape
        torch.Size([3, 40, 20, 8])
    """
    return initialise_by_key(data, models, (Stream.MEMBER, checked_seed(seed)), device, dtype)


def initialise_by_key(
    data: Samples | Sequence[Samples],
    models: int,
    key: Key,
    device: DeviceChoice,
    dtype: torch.dtype = torch.float32,
) -> Networks:
    """Check a user's arguments, and return untrained networks from the random numbers of `key`."""
    sets = _checked_training_sets(data)
    setting, sample_count = sets[0].setting, len(sets[0])
    models = whole("models", models)
    checked_weight_count(setting, models * len(sets), sample_count)
    dtype = choice("dtype", dtype, (torch.float32, torch.float64))
    device = choose_device(device)

    training_sets = []
    keys = []
    for samples in sets:
        for place in range(models):
            training_sets.append(samples)
            keys.append((*key, place, *samples.key))

    weight_shape = (setting.feature_count, setting.classes, setting.neurons)
    outside_features = setting.directions(sample_count) - setting.feature_count
    noise_shape = (outside_features, setting.classes, setting.neurons)
    # Those weights are ⟨w, noise patch⟩ in infinitely many dimensions, and otherwise ⟨w, axis⟩.
    noise_scale = setting.init_scale * (setting.noise_norm if setting.dimension is None else 1)
    weights = torch.empty((len(keys), *weight_shape), device=device, dtype=dtype)
    noise = torch.empty((len(keys), *noise_shape), device=device, dtype=dtype)
    for model, own_key in enumerate(keys):
        weights[model] = standard_normal(generator(own_key), weight_shape) * setting.init_scale
        source = generator(own_key + training_sets[model].key)
        noise[model] = standard_normal(source, noise_shape) * noise_scale
    return Networks(weights, noise, tuple(training_sets), tuple(keys))


def _checked_training_sets(data: Samples | Sequence[Samples]) -> list[Samples]:
    sets = list(data) if isinstance(data, Sequence) else [data]
    if not sets or not all(isinstance(samples, Samples) for samples in sets):
        raise InputError("data must be samples from draw(), or a list of such training sets")
    first = sets[0]
    if any(samples.setting != first.setting or len(samples) != len(first) for samples in sets):
        raise InputError("training sets that train together must have one setting and one size")
    return sets
