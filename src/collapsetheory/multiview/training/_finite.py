"""The logits and the step of a block of networks in finitely many dimensions.

With N samples, and the pull of `Rule.pull`, a step is

    w_ir += (1 / N) Σ_X pull_i(X) Σ_{x in X} act′(⟨w_ir, x⟩) x.

All the models of a training set share one product with its patches, and one back.
"""

from itertools import groupby

import torch

from collapsetheory.multiview.data._noisy import noisy_patches
from collapsetheory.multiview.model._activation import value_and_slope
from collapsetheory.multiview.model._incidence import Incidence
from collapsetheory.multiview.model._networks import Networks
from collapsetheory.multiview.training._rule import PerLogit


class FiniteDynamics:
    """The `Dynamics` of networks that read explicit, noisy patches."""

    def __init__(self, networks: Networks) -> None:
        self._sets = []
        for _, run in groupby(range(len(networks)), key=lambda model: networks.data[model]):
            models = list(run)
            self._sets.append(_OneTrainingSet(networks[models[0] : models[-1] + 1]))
        self.state = [each.weights for each in self._sets]

    def logits(self) -> PerLogit:
        return torch.cat([each.logits() for each in self._sets])

    def move(self, pull: PerLogit) -> None:
        pulls = pull.split([len(each.networks) for each in self._sets])
        for each, own_pull in zip(self._sets, pulls, strict=True):
            each.move(own_pull)

    def finish(self) -> None:
        for each in self._sets:
            each.finish()


class _OneTrainingSet:
    """Networks that share their training set. The large arrays are allocated once.

    Attributes:
        networks: Where `finish` writes the weights.
        weights: (dimension, neurons × models × classes). With the neurons first, every sum and
            product runs over long contiguous rows.
    """

    def __init__(self, networks: Networks) -> None:
        self.networks = networks
        self._setting = setting = networks.setting
        self._sample_count = len(networks.data[0])
        self.weights = networks.vectors().permute(1, 3, 0, 2).flatten(1).contiguous()

        patches = noisy_patches(networks.data[0])
        self._patches = patches.rows.to(self.weights)
        self._owners = patches.owners.to(self.weights.device)
        self._patches_of_samples = Incidence.of_owners(self._owners, self._sample_count)

        shape = (len(self._patches), setting.neurons, len(networks) * setting.classes)
        self._inputs = self.weights.new_empty(shape)
        self._values = torch.empty_like(self._inputs)
        self._slopes = torch.empty_like(self._inputs)

    def logits(self) -> PerLogit:
        torch.mm(self._patches, self.weights, out=self._inputs.flatten(1))
        value_and_slope(self._inputs, self._setting, self._values, self._slopes)
        by_sample = self._patches_of_samples @ self._values.sum(1)
        return by_sample.view(self._sample_count, -1, self._setting.classes).transpose(0, 1)

    def move(self, pull: PerLogit) -> None:
        by_patch = pull.transpose(0, 1).flatten(1).index_select(0, self._owners)
        self._slopes.mul_(by_patch.unsqueeze(1))
        self.weights.addmm_(self._patches.T, self._slopes.flatten(1), alpha=1 / self._sample_count)

    def finish(self) -> None:
        setting, features = self._setting, self._setting.feature_count
        shape = (setting.neurons, len(self.networks), setting.classes)
        vectors = self.weights.unflatten(1, shape).permute(2, 0, 3, 1)
        self.networks.weights.copy_(vectors[:, :features])
        self.networks.noise.copy_(vectors[:, features:])
