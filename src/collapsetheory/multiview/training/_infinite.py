"""The logits and the step of a block of networks in infinitely many dimensions.

For a feature f at a level of strength c on each of P patches, and a noise patch ξ,

    F_i(X) = Σ_r Σ_{f in X} P act(c ⟨w_ir, f⟩) + Σ_r act(⟨w_ir, ξ⟩).

So with N samples, and the pull of `Rule.pull`, a step is

    ⟨w_ir, f⟩ += Σ_levels (P c / N) act′(c ⟨w_ir, f⟩) Σ_{X that hold f at that level} pull_i(X),
    ⟨w_ir, ξ⟩ += (‖ξ‖² / N) act′(⟨w_ir, ξ⟩) pull_i(the X of ξ).
"""

import torch

from collapsetheory.multiview.data._levels import Levels
from collapsetheory.multiview.model._groups import groups_of
from collapsetheory.multiview.model._incidence import Incidence, occurrences
from collapsetheory.multiview.model._networks import Networks
from collapsetheory.multiview.training._rule import PerLogit


class InfiniteDynamics:
    """The `Dynamics` of networks whose noise patches are orthogonal to all else."""

    def __init__(self, networks: Networks) -> None:
        setting = networks.setting
        weights, noise = networks.weights, networks.noise
        models, samples = noise.shape[:2]
        levels = Levels.of(setting)
        self.state = [weights, noise]
        self._shape = (models, samples, setting.classes)
        self._features = groups_of(
            weights.view(-1, setting.neurons), levels.patch_strengths, setting
        )
        self._noise = groups_of(noise.view(-1, setting.neurons), [1.0], setting)

        self._patch_counts = weights.new_tensor(levels.patch_counts).unsqueeze(1)
        patch_strengths = weights.new_tensor(levels.patch_strengths).unsqueeze(1)
        self._feature_rates = patch_strengths * self._patch_counts / samples
        self._noise_rate = setting.noise_norm**2 / samples

        sample_levels = torch.stack([training_set.levels for training_set in networks.data])
        sample, row = occurrences(sample_levels.to(weights.device))
        row_count = len(levels) * models * setting.feature_count
        self._rows_of_samples = Incidence.with_ones_at(sample, row, height=models * samples)
        self._samples_of_rows = Incidence.with_ones_at(row, sample, height=row_count)

    def logits(self) -> PerLogit:
        table = (self._features.values() * self._patch_counts).view(-1, self._shape[-1])
        from_features = (self._rows_of_samples @ table).view(self._shape)
        return from_features.add_(self._noise.values().view(self._shape))

    def move(self, pull: PerLogit) -> None:
        self._noise.move(pull.view(1, -1) * self._noise_rate)
        row_pulls = self._samples_of_rows @ pull.view(-1, self._shape[-1])
        self._features.move(row_pulls.view(len(self._feature_rates), -1).mul_(self._feature_rates))

    def finish(self) -> None:
        """The networks' own tensors have been moved all along."""
