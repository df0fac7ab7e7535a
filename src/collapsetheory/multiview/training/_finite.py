"""The logits and the step of a block of networks in finitely many dimensions.

With N samples, and the pull of `Rule.pull`, a step is

    w_ir += Σ_x g_irx x,    g_irx = pull_i(the sample of x) act′(⟨w_ir, x⟩) / N,

over all training patches x. Training needs only the inputs ⟨w_ir, x⟩, which move by the patches'
Gram matrix times g. So a step costs no more in a high dimension, and the weights are updated once,
at the end.
"""

from itertools import groupby
from typing import Annotated

import torch
from torch import Tensor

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
        self.state = [tensor for each in self._sets for tensor in each.state]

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
    """Networks that share their training set. An *output* is one class of one model.

    Attributes:
        networks: Whose weights `finish` updates.
        state: What carries over from one step to the next.
    """

    _inputs: Annotated[Tensor, "output", "neuron", "patch"]
    _summed_gains: Annotated[Tensor, "output", "neuron", "patch"]
    _slopes: Annotated[Tensor, "output", "neuron", "patch"]
    _values: Annotated[Tensor, "output", "patch"]  # summed over the neurons
    _summed_slopes: Annotated[Tensor, "output", "patch"]

    def __init__(self, networks: Networks) -> None:
        self.networks = networks
        self._setting = setting = networks.setting
        patches = noisy_patches(networks.data[0])
        self._sample_count = patches.sample_count
        self._patches = patches.rows.to(networks.weights)
        self._owners = patches.owners.to(networks.weights.device)
        self._patches_of_samples = Incidence.of_owners(self._owners, self._sample_count)

        # With many patches, two products with them are cheaper than one with their Gram matrix.
        patch_count, dimension = self._patches.shape
        self._gram_factors = [self._patches, self._patches.T]
        if patch_count < 2 * dimension:
            self._gram_factors = [self._patches @ self._patches.T]

        by_neuron = networks.vectors().movedim(1, -1).flatten(0, 1)
        self._inputs = by_neuron @ self._patches.T
        self._summed_gains = torch.zeros_like(self._inputs)
        self._slopes = torch.empty_like(self._inputs)
        self._values = self._inputs.new_empty((len(by_neuron), patch_count))
        self._summed_slopes = torch.empty_like(self._values)
        self._activate(slice(None))
        self.state = [
            self._inputs,
            self._summed_gains,
            self._slopes,
            self._values,
            self._summed_slopes,
        ]

        # A step of an output is lost in rounding if it moves no weight by this much.
        rounding = torch.finfo(self._inputs.dtype).eps / 4 * setting.init_scale
        self._least_gain = rounding / max(float(self._patches.abs().max()), rounding)

    def logits(self) -> PerLogit:
        by_sample = self._patches_of_samples @ self._values.T.contiguous()
        return by_sample.view(self._sample_count, -1, self._setting.classes).transpose(0, 1)

    def move(self, pull: PerLogit) -> None:
        by_patch = pull.transpose(1, 2).flatten(0, 1).index_select(1, self._owners)
        by_patch /= self._sample_count
        for outputs in self._moving_outputs(by_patch):
            gains = self._slopes[outputs].mul_(by_patch[outputs].unsqueeze(1))
            self._summed_gains[outputs].add_(gains)
            for factor in self._gram_factors:
                gains = gains @ factor
            self._inputs[outputs].add_(gains)
            self._activate(outputs)

    def finish(self) -> None:
        features = self._setting.feature_count
        change = self._summed_gains @ self._patches
        by_model = change.unflatten(0, (len(self.networks), -1)).movedim(-1, 1)
        self.networks.weights.add_(by_model[:, :features])
        self.networks.noise.add_(by_model[:, features:])

    def _moving_outputs(self, pull: Annotated[Tensor, "output", "patch"]) -> list[slice]:
        """A CPU passes over the outputs that stand still. A GPU could not, without waiting."""
        if pull.device.type != "cpu":
            return [slice(None)]
        is_moving = (pull.abs() * self._summed_slopes).sum(1) >= self._least_gain
        edges = torch.nn.functional.pad(is_moving.int(), (1, 1)).diff().nonzero().view(-1, 2)
        return [slice(first, end) for first, end in edges.tolist()]

    def _activate(self, outputs: slice) -> None:
        slopes = self._slopes[outputs]
        values, _ = value_and_slope(self._inputs[outputs], self._setting, slope=slopes)
        torch.sum(values, 1, out=self._values[outputs])
        torch.sum(slopes, 1, out=self._summed_slopes[outputs])
