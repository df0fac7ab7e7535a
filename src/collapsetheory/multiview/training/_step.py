"""One step of full-batch gradient descent on a block of networks, with explicit gradients.

For a feature f at a level of strength c on each of P patches, and a noise patch ξ,

    F_i(X) = Σ_r Σ_{f in X} P act(c ⟨w_ir, f⟩) + Σ_r act(⟨w_ir, ξ⟩).

So with N samples, and the pull of `Rule.pull`, a step is

    ⟨w_ir, f⟩ += Σ_levels (P c / N) act′(c ⟨w_ir, f⟩) Σ_{X that hold f at that level} pull_i(X),
    ⟨w_ir, ξ⟩ += (‖ξ‖² / N) act′(⟨w_ir, ξ⟩) pull_i(the X of ξ).
"""

from typing import Annotated

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from collapsetheory.multiview.data._levels import Levels
from collapsetheory.multiview.model._activation import value_and_slope
from collapsetheory.multiview.model._incidence import Incidence, occurrences
from collapsetheory.multiview.model._networks import Networks
from collapsetheory.multiview.training._rule import PerLogit, Rule


class DescentStep:
    """A block's weights, and all that a step reads and writes. Calling it takes one step.

    A call works in place and never waits for the device, so a GPU can replay it as one graph.
    Neurons come first in its arrays, so that every sum and product runs over long contiguous rows.

    Attributes:
        weights: ⟨w, feature⟩, as it stands.
        noise: ⟨w, noise patch⟩, as it stands.
    """

    weights: Annotated[Tensor, "neuron", "model", "feature", "class"]
    noise: Annotated[Tensor, "neuron", "model", "sample", "class"]

    def __init__(self, networks: Networks, rule: Rule) -> None:
        setting = networks.setting
        models, samples = networks.noise.shape[:2]
        levels = Levels.of(setting)
        self._setting = setting
        self._rule = rule
        self.weights = networks.weights.movedim(-1, 0).contiguous()
        self.noise = networks.noise.movedim(-1, 0).contiguous()
        self._labels = one_hot(networks.train_labels, setting.classes).to(self.weights)

        along_levels = (len(levels), 1, 1, 1, 1)  # a shape that broadcasts against the weights
        self._patch_strengths = self.weights.new_tensor(levels.patch_strengths).view(along_levels)
        self._patch_counts = self.weights.new_tensor(levels.patch_counts).view(along_levels)
        self._feature_rates = self._patch_strengths * self._patch_counts / samples
        self._noise_rate = setting.noise_norm**2 / samples

        sample_levels = torch.stack([training_set.levels for training_set in networks.data])
        sample, row = occurrences(sample_levels.to(self.weights.device))
        row_count = len(levels) * models * setting.feature_count
        self._rows_of_samples = Incidence.with_ones_at(sample, row, height=models * samples)
        self._samples_of_rows = Incidence.with_ones_at(row, sample, height=row_count)

        # The large arrays are allocated once. Those of the features have the levels first.
        self._feature_inputs = self.weights.new_empty((len(levels), *self.weights.shape))
        self._feature_values = torch.empty_like(self._feature_inputs)
        self._feature_slopes = torch.empty_like(self._feature_inputs)
        self._noise_values = torch.empty_like(self.noise)
        self._noise_slopes = torch.empty_like(self.noise)

    def __call__(self) -> None:
        pull = self._rule.pull(self._forward(), self._labels, self._setting)
        self._move(pull)

    def write_to(self, networks: Networks) -> None:
        """Copy the weights, as they stand, into networks of the block's shape."""
        networks.weights.copy_(self.weights.movedim(0, -1))
        networks.noise.copy_(self.noise.movedim(0, -1))

    def _forward(self) -> PerLogit:
        """Return the logits on the training sets, and leave the slopes for `_move`."""
        setting = self._setting
        torch.mul(self.weights, self._patch_strengths, out=self._feature_inputs)
        value_and_slope(self._feature_inputs, setting, self._feature_values, self._feature_slopes)
        table = self._feature_values.sum(1, keepdim=True).mul_(self._patch_counts)
        logits = (self._rows_of_samples @ table.view(-1, setting.classes)).view_as(self._labels)
        if self._noise_rate > 0:
            value_and_slope(self.noise, setting, self._noise_values, self._noise_slopes)
            logits += self._noise_values.sum(0)
        return logits

    def _move(self, pull: PerLogit) -> None:
        if self._noise_rate > 0:
            self.noise.addcmul_(self._noise_slopes, pull, value=self._noise_rate)
        row_pulls = self._samples_of_rows @ pull.view(-1, self._setting.classes)
        by_level = row_pulls.view(-1, 1, *self.weights.shape[1:]).mul_(self._feature_rates)
        for slopes, level_pull in zip(self._feature_slopes, by_level, strict=True):
            self.weights.addcmul_(slopes, level_pull)
