"""A batch of networks, in the coordinates of the features and of the training noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from torch import Tensor

from collapsetheory._core.errors import InputError
from collapsetheory.multiview._random import Key, generator, standard_normal
from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview.data._levels import FULL_VIEW, Levels
from collapsetheory.multiview.data._noisy import noisy_patches
from collapsetheory.multiview.data._samples import Samples
from collapsetheory.multiview.model._activation import smoothed_relu
from collapsetheory.multiview.model._groups import group_values
from collapsetheory.multiview.model._incidence import sum_over_features
from collapsetheory.multiview.model._on_patches import hidden_on

_MAX_WEIGHTS = 10**9  # in the networks of one call; the derived neurons keep an ensemble below it
_LEARNED_LOGIT = 1.0  # far above an untrained view's logit, and well below a trained one's


@dataclass(frozen=True, eq=False, repr=False)
class Networks:
    """Networks F_i(X) = Σ_r Σ_p act(⟨w_ir, x_p⟩), with m neurons r for each class i.

    In infinitely many dimensions, noise patches are orthogonal to the features and to each other.
    Training then moves a neuron only along the features and its own training set's noise. In
    finitely many, the features are the first axes.

    Indexing gives a smaller batch: ``networks[0]``, ``networks[:4]``, ``networks[[2, 0]]``.

    Attributes:
        weights: (models, features, classes, neurons): ⟨w_ir, feature⟩.
        noise: (models, training samples, classes, neurons): ⟨w_ir, noise patch⟩. In finitely many
            dimensions its rows are the axes after the features.
        data: Each model's training set.
        keys: Each model's source of random numbers.
    """

    weights: Annotated[Tensor, "model", "feature", "class", "neuron"]
    noise: Annotated[Tensor, "model", "direction", "class", "neuron"]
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

    def vectors(self) -> Annotated[Tensor, "model", "dimension", "class", "neuron"]:
        """(models, dimension, classes, neurons): the weights, in finitely many dimensions."""
        if self.setting.dimension is None:
            raise InputError("vectors need a finite dimension; use weights and noise instead")
        return torch.cat([self.weights, self.noise], 1)

    def table(self) -> Annotated[Tensor, "model", "level", "feature", "class", "neuron"]:
        """(models, levels, features, classes, neurons): activations on each feature alone."""
        return _activation_table(self.weights, self.setting)

    def logit_table(self) -> Annotated[Tensor, "model", "level", "feature", "class"]:
        """(models, levels, features, classes): logits on each feature alone."""
        return torch.stack([_logit_table(own, self.setting) for own in self.weights])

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
            logits.append(self._logits(model, inputs))
        return torch.stack(logits)

    def train_accuracy(self) -> Annotated[Tensor, "model"]:
        """(models,): the share of its training set that each model classifies correctly."""
        return accuracy(self.logits(), self.train_labels)

    def view_logits(self) -> Annotated[Tensor, "model", "class", "view"]:
        """(models, classes, views): a class's logit on each of its full-strength views alone."""
        setting = self.setting
        by_owner = torch.unflatten(self.weights, 1, (setting.classes, setting.views))
        own = by_owner.diagonal(dim1=1, dim2=3).movedim(-1, 1)
        return _logit_table(own, setting)[FULL_VIEW]

    def learned_views(self) -> Annotated[Tensor, "model", "class", "view"]:
        """(models, classes, views): whether a view alone gives its class a logit of at least 1."""
        return self.view_logits() >= _LEARNED_LOGIT

    def _activations(
        self, model: int, samples: Samples
    ) -> Annotated[Tensor, "sample", "class", "neuron"]:
        self._check_readable(samples)
        if self.setting.dimension is not None:
            return hidden_on(noisy_patches(samples), self[model].vectors(), self.setting)[0]
        table = _activation_table(self.weights[model], self.setting)
        from_noise = smoothed_relu(self._noise_inputs(model, samples), self.setting)
        return sum_over_features(table, samples.levels) + from_noise

    def _logits(self, model: int, samples: Samples) -> Annotated[Tensor, "sample", "class"]:
        if self.setting.dimension is not None:
            return self._activations(model, samples).sum(-1)
        self._check_readable(samples)
        table = _logit_table(self.weights[model], self.setting)
        from_noise = group_values(self._noise_inputs(model, samples), [1.0], self.setting)
        return sum_over_features(table, samples.levels) + from_noise[0]

    def _noise_inputs(
        self, model: int, samples: Samples
    ) -> Annotated[Tensor, "sample", "class", "neuron"]:
        """Only a model's own training set meets the noise that it memorised."""
        trained_on = self.data[model]
        if samples.key == trained_on.key and torch.equal(samples.levels, trained_on.levels):
            return self.noise[model]
        key = self.keys[model] + samples.key
        return untrained_noise(self.setting, len(samples), key).to(self.weights)

    def _check_readable(self, samples: Samples) -> None:
        if not _have_the_same_patches(samples.setting, self.setting):
            raise InputError(
                "the samples must have the networks' classes, views, dimension, strengths and "
                "noise; draw them from networks.setting"
            )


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


def weights_per_model(networks: Networks) -> int:
    """Return the number of weights that one network of a batch holds."""
    return networks.weights[0].numel() + networks.noise[0].numel()


def checked_weight_count(setting: Setting, models: int, samples: int) -> int:
    """Return the number of weights in `models` networks, and refuse too many."""
    count = models * setting.classes * setting.neurons * setting.directions(samples)
    if count > _MAX_WEIGHTS:
        raise InputError(
            "models × classes × neurons × (the dimension, or else features + samples) must be "
            f"at most {_MAX_WEIGHTS:,}, got {count:,}; "
            "use fewer models, neurons or samples at a time"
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


def _logit_table(
    weights: Annotated[Tensor, "...", "neuron"], setting: Setting
) -> Annotated[Tensor, "level", "..."]:
    """The sum of `_activation_table` over the neurons, without the memory for its terms."""
    levels = Levels.of(setting)
    values = group_values(weights, levels.patch_strengths, setting)
    return (values.movedim(0, -1) * weights.new_tensor(levels.patch_counts)).movedim(-1, 0)


def _have_the_same_patches(first: Setting, second: Setting) -> bool:
    """Whether a level and a noise patch mean the same in both. How often each occurs may differ."""
    return (
        first.classes == second.classes
        and first.views == second.views
        and first.dimension == second.dimension
        and first.feature_noise == second.feature_noise
        and first.noise_norm == second.noise_norm
        and first.patch_noise_norm == second.patch_noise_norm
        and Levels.of(first) == Levels.of(second)
    )
