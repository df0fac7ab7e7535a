"""A batch of networks, in the coordinates of the features and of the training noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from torch import Tensor

from collapsetheory._core.errors import InputError
from collapsetheory.multiview._random import Key, generator, standard_normal
from collapsetheory.multiview._setting import VIEWS, Setting
from collapsetheory.multiview.data._levels import FULL_VIEW, Levels
from collapsetheory.multiview.data._samples import Samples
from collapsetheory.multiview.model._activation import smoothed_relu
from collapsetheory.multiview.model._incidence import sum_over_features

_MAX_WEIGHTS = 10**9  # in the networks of one call; the presets have under 5 * 10**7 for a seed
_LEARNED_LOGIT = 1.0  # far above an untrained view's logit, and well below a trained one's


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

    weights: Annotated[Tensor, "model", "feature", "class", "neuron"]
    noise: Annotated[Tensor, "model", "sample", "class", "neuron"]
    data: tuple[Samples, ...]
    keys: tuple[Key, ...]

    @property
    def setting(self) -> Setting:
        """The setting of the training sets."""
        return self.data[0].setting

    @property
    def train_labels(self) -> Annotated[Tensor, "model", "sample"]:
        """(models, samples): the labels of each model's training set, on the CPU."""
        return torch.stack([samples.labels for samples in self.data])

    def __len__(self) -> int:
        return len(self.keys)

    def __repr__(self) -> str:
        return f"<{len(self)} multi-view networks of {self.setting.classes} classes>"

    def __getitem__(self, index: int | slice | Sequence[int]) -> "Networks":
        models = np.atleast_1d(np.arange(len(self))[index]).tolist()
        rows = index if isinstance(index, slice) else models  # a slice shares the weights' memory
        return Networks(
            weights=self.weights[rows],
            noise=self.noise[rows],
            data=tuple(self.data[model] for model in models),
            keys=tuple(self.keys[model] for model in models),
        )

    def table(self) -> Annotated[Tensor, "model", "level", "feature", "class", "neuron"]:
        """(models, levels, 2 classes, classes, neurons): activations on each feature alone."""
        return _activation_table(self.weights, self.setting)

    def logit_table(self) -> Annotated[Tensor, "model", "level", "feature", "class"]:
        """(models, levels, 2 classes, classes): logits on each feature alone."""
        return torch.stack([_activation_table(own, self.setting).sum(-1) for own in self.weights])

    def hidden(self, samples: Samples) -> Annotated[Tensor, "model", "sample", "class", "neuron"]:
        """(models, samples, classes, neurons): each neuron's activation, summed over patches."""
        checked_weight_count(self.setting, len(self), len(samples))
        return torch.stack([self._activations(model, samples) for model in range(len(self))])

    def logits(
        self, samples: Samples | None = None
    ) -> Annotated[Tensor, "model", "sample", "class"]:
        """(models, samples, classes), on `samples` or else on each model's training set."""
        logits = []
        for model, training_set in enumerate(self.data):
            inputs = training_set if samples is None else samples
            logits.append(self._activations(model, inputs).sum(-1))
        return torch.stack(logits)

    def train_accuracy(self) -> Annotated[Tensor, "model"]:
        """(models,): the share of its training set that each model classifies correctly."""
        return accuracy(self.logits(), self.train_labels)

    def view_logits(self) -> Annotated[Tensor, "model", "class", "view"]:
        """(models, classes, 2): a class's logit on each of its views alone, at full strength."""
        classes = self.setting.classes
        by_owner = self.logit_table()[:, FULL_VIEW].reshape(len(self), classes, VIEWS, classes)
        return by_owner.diagonal(dim1=1, dim2=3).transpose(1, 2)

    def learned_views(self) -> Annotated[Tensor, "model", "class", "view"]:
        """(models, classes, 2): true where a view alone gives its class a logit of 1 or more."""
        return self.view_logits() >= _LEARNED_LOGIT

    def _activations(
        self, model: int, samples: Samples
    ) -> Annotated[Tensor, "sample", "class", "neuron"]:
        """One model's activations. Only its own training set meets the noise that it memorised."""
        if not _have_the_same_patches(samples.setting, self.setting):
            raise InputError(
                "the samples must have the networks' classes, strengths and noise norm; "
                "draw them from networks.setting"
            )
        trained_on = self.data[model]
        if samples.key == trained_on.key and torch.equal(samples.levels, trained_on.levels):
            noise = self.noise[model]
        else:
            noise = untrained_noise(self.setting, len(samples), self.keys[model] + samples.key)
        from_noise = smoothed_relu(noise.to(self.weights), self.setting)
        table = _activation_table(self.weights[model], self.setting)
        return sum_over_features(table, samples.levels) + from_noise


def untrained_noise(
    setting: Setting, count: int, key: Key
) -> Annotated[Tensor, "sample", "class", "neuron"]:
    """Draw ⟨w, noise patch⟩ for patches that were not trained on: along them, w is as it began."""
    normal = standard_normal(generator(key), (count, setting.classes, setting.neurons))
    return normal * (setting.init_scale * setting.noise_norm)


def accuracy(
    logits: Annotated[Tensor, "...", "sample", "class"], labels: Annotated[Tensor, "...", "sample"]
) -> Annotated[Tensor, "..."]:
    """Return the share of right answers, on the CPU."""
    is_right = logits.argmax(-1).cpu() == labels.cpu()
    return is_right.double().mean(-1)


def checked_weight_count(setting: Setting, models: int, samples: int) -> int:
    """Return the number of weights in `models` networks, and refuse too many."""
    count = models * setting.classes * setting.neurons * (setting.feature_count + samples)
    if count > _MAX_WEIGHTS:
        raise InputError(
            "models × classes × neurons × (2 classes + samples) must be at most "
            f"{_MAX_WEIGHTS:,}, got {count:,}; use fewer models, neurons or samples at a time"
        )
    return count


def _activation_table(
    weights: Annotated[Tensor, "...", "feature", "class", "neuron"], setting: Setting
) -> Annotated[Tensor, "...", "level", "feature", "class", "neuron"]:
    """A feature at a level adds (its patches) × act((its strength on a patch) × ⟨w, feature⟩)."""
    levels = Levels.of(setting)
    strengths = weights.new_tensor(levels.patch_strengths).view(-1, 1, 1, 1)
    counts = weights.new_tensor(levels.patch_counts).view(-1, 1, 1, 1)
    return counts * smoothed_relu(strengths * weights.unsqueeze(-4), setting)


def _have_the_same_patches(first: Setting, second: Setting) -> bool:
    """Whether a level and a noise patch mean the same in both. How often each occurs may differ."""
    return (
        first.classes == second.classes
        and first.noise_norm == second.noise_norm
        and Levels.of(first) == Levels.of(second)
    )
