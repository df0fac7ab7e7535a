"""A batch of networks, in the coordinates of the features and of the training noise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from collapsetheory._core.checks import choice, whole
from collapsetheory._core.devices import choose_device
from collapsetheory._core.errors import InputError
from collapsetheory.multiview._distribution import (
    Key,
    Samples,
    Stream,
    checked_seed,
    generator,
    level_table,
)
from collapsetheory.multiview._setting import Setting, weight_count
from collapsetheory.multiview._table import smoothed_relu, sum_rows

Device = str | torch.device | None


@dataclass(frozen=True, eq=False, repr=False)
class Networks:
    """Networks F_i(X) = Σ_r Σ_p act(⟨w_ir, x_p⟩), with m neurons r for each class i.

    The dimension is infinite, so noise patches are orthogonal to the features and to each other.
    Training then moves a neuron only along the features and its own training set's noise.
    Indexing gives a smaller batch: ``networks[0]``, ``networks[:4]``, ``networks[[2, 0]]``.

    Attributes:
        weights: (models, 2 classes, classes, neurons): ⟨w_ir, feature⟩.
        noise: (models, training samples, classes, neurons): ⟨w_ir, noise patch⟩.
        data: Each model's training set.
        keys: Each model's source of random numbers.
    """

    weights: Tensor
    noise: Tensor
    data: tuple[Samples, ...]
    keys: tuple[Key, ...]

    @property
    def setting(self) -> Setting:
        """The setting of the training sets."""
        return self.data[0].setting

    def __len__(self) -> int:
        return len(self.keys)

    def __repr__(self) -> str:
        return f"<{len(self)} multi-view networks of {self.setting.classes} classes>"

    def __getitem__(self, index: int | slice | Sequence[int]) -> "Networks":
        chosen = np.atleast_1d(np.arange(len(self))[index]).tolist()
        rows = index if isinstance(index, slice) else chosen
        data, keys = tuple(self.data[i] for i in chosen), tuple(self.keys[i] for i in chosen)
        return Networks(self.weights[rows], self.noise[rows], data, keys)

    def table(self) -> Tensor:
        """(models, levels, 2 classes, classes, neurons): activations on each feature alone."""
        strength, count = (x.to(self.weights).view(-1, 1, 1, 1) for x in level_table(self.setting))
        return count * smoothed_relu(strength * self.weights[:, None], self.setting)

    def hidden(self, samples: Samples) -> Tensor:
        """(models, samples, classes, neurons): each neuron's activation, summed over patches."""
        weight_count(self.setting, len(self), len(samples))
        return torch.stack([self[i : i + 1]._hidden(samples) for i in range(len(self))])

    def logits(self, samples: Samples | None = None) -> Tensor:
        """(models, samples, classes), on `samples` or else on each model's training set."""
        sets = self.data if samples is None else [samples] * len(self)
        return torch.stack([self[i : i + 1]._hidden(each).sum(-1) for i, each in enumerate(sets)])

    def train_accuracy(self) -> Tensor:
        """(models,): the share of its training set that each model classifies correctly."""
        return accuracy(self.logits(), torch.stack([data.labels for data in self.data]))

    def view_logits(self) -> Tensor:
        """(models, classes, 2): a class's logit on each of its views alone, at full strength."""
        k = self.setting.classes
        logits = torch.stack([self[i : i + 1].table()[0, 0].sum(-1) for i in range(len(self))])
        return logits.view(-1, k, 2, k).diagonal(dim1=1, dim2=3).transpose(1, 2)

    def learned_views(self) -> Tensor:
        """(models, classes, 2): true where a view alone gives its class a logit of 1 or more."""
        return self.view_logits() >= 1

    def _hidden(self, samples: Samples) -> Tensor:
        """The first model's activations."""
        if _distribution(samples.setting) != _distribution(self.setting):
            raise InputError(
                "the samples must have the networks' classes, strengths and noise norm; "
                "draw them from networks.setting"
            )
        if samples.key == self.data[0].key and torch.equal(samples.levels, self.data[0].levels):
            noise = self.noise[0]
        else:
            noise = unseen_noise(self.setting, len(samples), self.keys[0] + samples.key)
        from_noise = smoothed_relu(noise.to(self.weights), self.setting)
        return sum_rows(self.table()[0], samples.levels) + from_noise


def accuracy(logits: Tensor, labels: Tensor) -> Tensor:
    """Return the share of right answers along the last axis of `labels`."""
    return (logits.argmax(-1).cpu() == labels).double().mean(-1)


def unseen_noise(setting: Setting, count: int, key: Key) -> Tensor:
    """(count, classes, neurons): ⟨w, noise patch⟩ for patches that were not trained on."""
    return _normal(setting, count, key) * (setting.init_scale * setting.noise_norm)


def initialise(
    data: Samples | Sequence[Samples],
    models: int = 1,
    *,
    seed: int = 0,
    device: Device = None,
    dtype: torch.dtype = torch.float32,
) -> Networks:
    """Return `models` untrained networks for each training set, with Gaussian weights.

    A network depends on `seed`, its training set's seed and its place among the `models` alone.

    Examples:
        >>> from collapsetheory.multiview import draw
        >>> initialise(draw(Setting(neurons=8)), 3).weights.shape
        torch.Size([3, 40, 20, 8])
    """
    return initialise_keyed(data, models, (Stream.MEMBER, checked_seed(seed)), device, dtype)


def initialise_keyed(
    data: Samples | Sequence[Samples], models: int, key: Key, device: Device, dtype: torch.dtype
) -> Networks:
    """Return untrained networks from the random numbers of `key`."""
    sets = list(data) if isinstance(data, Sequence) else [data]
    if not sets or not all(isinstance(each, Samples) for each in sets):
        raise InputError("data must be samples from draw(), or a list of such training sets")
    setting, count = sets[0].setting, len(sets[0])
    if any((each.setting, len(each)) != (setting, count) for each in sets):
        raise InputError("training sets that train together must have one setting and one size")
    models = whole("models", models)
    weight_count(setting, models * len(sets), count)
    choice("dtype", dtype, (torch.float32, torch.float64))
    owners = tuple(each for each in sets for _ in range(models))
    keys = tuple((*key, index, *each.key) for each in sets for index in range(models))
    k, m, device = setting.classes, setting.neurons, choose_device(device)
    weights = torch.empty(len(keys), 2 * k, k, m, device=device, dtype=dtype)
    noise = torch.empty(len(keys), count, k, m, device=device, dtype=dtype)
    for i, (own, each) in enumerate(zip(keys, owners, strict=True)):
        weights[i] = _normal(setting, 2 * k, own) * setting.init_scale
        noise[i] = unseen_noise(setting, count, own + each.key)
    return Networks(weights, noise, owners, keys)


def _normal(setting: Setting, count: int, key: Key) -> Tensor:
    shape = (count, setting.classes, setting.neurons)
    return torch.from_numpy(generator(*key).standard_normal(shape, dtype=np.float32))


def _distribution(setting: Setting) -> tuple[object, ...]:
    return setting.classes, setting.noise_norm, [x.tolist() for x in level_table(setting)]
