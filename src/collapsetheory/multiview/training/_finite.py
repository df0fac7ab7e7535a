"""The logits and the step of a block of networks in finitely many dimensions.

With N samples, and the pull of `Rule.pull`, a step is

    w_ir += Σ_x g_irx x,    g_irx = pull_i(the sample of x) act′(⟨w_ir, x⟩) / N,

over all training patches x. Training needs only the inputs ⟨w_ir, x⟩, which move by the patches'
Gram matrix times g. So a step costs no more in a high dimension, and the weights are updated once,
at the end.

Most neurons hardly move. A CPU holds back such a neuron's g, and leaves it out of the product,
until that could add up to a set share of σ₀ in any one of its weights. Nothing is dropped.
"""

from functools import reduce
from itertools import groupby
from typing import Annotated

import torch
from torch import Tensor

from collapsetheory._core.errors import InputError
from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview.data._noisy import noisy_patches
from collapsetheory.multiview.model._activation import value_and_slope
from collapsetheory.multiview.model._incidence import Incidence
from collapsetheory.multiview.model._networks import Networks
from collapsetheory.multiview.training._rule import PerLogit

# That share, in units of the type's epsilon: 1.2e-4 in float32, and 2.2e-13 in float64.
_ROUNDINGS_HELD = 1000
_ALL_NEURONS = slice(None)  # unlike a list of them, it indexes without a copy

_MAX_INPUTS = 10**8  # of one model. A step holds about ten arrays of this size, of 0.4 GB each


def checked_input_count(setting: Setting, samples: int) -> int:
    """Return about how many inputs ⟨w, x⟩ one model keeps while it trains, and refuse too many."""
    if setting.dimension is None:
        return 0
    foreign_patches = setting.foreign * (1 - 1 / setting.classes)  # for each of the V views
    patches = round(samples * (setting.views * (setting.view_patches + foreign_patches) + 1))
    count = setting.classes * setting.neurons * patches
    if count > _MAX_INPUTS:
        raise InputError(
            f"with a dimension, classes × neurons × training patches must be at most "
            f"{_MAX_INPUTS:,}, got {setting.classes} × {setting.neurons} × about {patches:,}; "
            "lower train_samples, view_patches or neurons, or start from the preset 'paper'"
        )
    return count


class FiniteDynamics:
    """The `Dynamics` of networks that read explicit, noisy patches."""

    def __init__(self, networks: Networks) -> None:
        self._sets = []
        first = 0
        for _, copies in groupby(networks.data):
            end = first + len(list(copies))
            # A slice shares the weights' memory, which `finish` relies on.
            self._sets.append(_OneTrainingSet(networks[first:end]))
            first = end
        self.state = [tensor for each in self._sets for tensor in each.state]

    def logits(self) -> PerLogit:
        return torch.cat([each.logits() for each in self._sets])

    def move(self, pull: PerLogit) -> None:
        pulls = torch.split(pull, [len(each.networks) for each in self._sets])
        for each, own_pull in zip(self._sets, pulls, strict=True):
            each.move(own_pull)

    def finish(self) -> None:
        for each in self._sets:
            each.finish()


class _OneTrainingSet:
    """Networks that share their training set. An *output* is one class of one model.

    Attributes:
        networks: Whose weights `finish` updates.
        state: What carries over from one step to the next on a GPU, which holds nothing back.
    """

    # The rows of these are the neurons, output by output.
    _inputs: Annotated[Tensor, "neuron", "patch"]
    _values: Annotated[Tensor, "neuron", "patch"]
    _slopes: Annotated[Tensor, "neuron", "patch"]
    _applied: Annotated[Tensor, "neuron", "patch"]  # the sum of the g that the inputs include
    _held: Annotated[Tensor, "neuron", "patch"]  # and of those that they do not yet
    _held_size: Annotated[Tensor, "neuron"]  # at least the sum of |held| over the patches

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

        self._inputs = networks.vectors().movedim(1, -1).flatten(0, -2) @ self._patches.T
        self._values, self._slopes = value_and_slope(self._inputs, setting)
        self._applied = torch.zeros_like(self._inputs)
        self._held = torch.zeros_like(self._inputs)
        self._held_size = self._inputs.new_zeros(len(self._inputs))
        self.state = [self._inputs, self._values, self._slopes, self._applied]

        held_change = _ROUNDINGS_HELD * torch.finfo(self._inputs.dtype).eps * setting.init_scale
        # A weight's change is at most the held size times the largest entry of a patch.
        self._most_held = held_change / self._patches.abs().max()

    def logits(self) -> PerLogit:
        by_patch = self._by_output(self._values).sum(1)
        by_sample = self._patches_of_samples @ by_patch.T.contiguous()
        return by_sample.view(self._sample_count, -1, self._setting.classes).transpose(0, 1)

    def move(self, pull: PerLogit) -> None:
        by_patch = pull.transpose(1, 2).flatten(0, 1).index_select(1, self._owners)
        by_patch = by_patch.div_(self._sample_count).unsqueeze(1)  # (outputs, 1, patches)
        slopes = self._by_output(self._slopes)
        self._by_output(self._held).addcmul_(slopes, by_patch)
        if self._inputs.device.type != "cpu":  # a GPU could not choose neurons without waiting
            self._apply(_ALL_NEURONS)
            return
        self._held_size += (by_patch.abs() @ slopes.transpose(1, 2)).flatten()
        is_due = self._held_size > self._most_held
        self._held_size.masked_fill_(is_due, 0)
        self._apply(_ALL_NEURONS if is_due.all() else is_due.nonzero().flatten())

    def finish(self) -> None:
        setting = self._setting
        change = (self._applied + self._held) @ self._patches
        by_model = torch.unflatten(change, 0, (-1, setting.classes, setting.neurons)).movedim(-1, 1)
        self.networks.weights.add_(by_model[:, : setting.feature_count])
        self.networks.noise.add_(by_model[:, setting.feature_count :])

    def _apply(self, neurons: slice | Tensor) -> None:
        """Move some neurons' inputs by all that is held for them."""
        held = self._held[neurons]
        self._applied[neurons] += held
        change = reduce(torch.matmul, self._gram_factors, held)
        self._held[neurons] = 0
        inputs = change.add_(self._inputs[neurons])
        self._inputs[neurons] = inputs
        self._values[neurons], self._slopes[neurons] = value_and_slope(inputs, self._setting)

    def _by_output(self, rows: Tensor) -> Annotated[Tensor, "output", "neuron", "patch"]:
        return torch.unflatten(rows, 0, (-1, self._setting.neurons))
