"""By how much ensembles are right or wrong on fresh samples, for each kind of data."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, TypeAlias

import torch
from torch import Tensor

from collapsetheory.multiview._random import Stream, generator
from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview.data._levels import Levels
from collapsetheory.multiview.data._noisy import noisy_patches
from collapsetheory.multiview.data._samples import Samples
from collapsetheory.multiview.model._activation import smoothed_relu
from collapsetheory.multiview.model._incidence import sum_over_features
from collapsetheory.multiview.model._networks import Networks, untrained_noise
from collapsetheory.multiview.model._on_patches import logits_on

# For each ensemble, the places in the batch of the models whose logits are summed.
Ensembles: TypeAlias = Sequence[Sequence[int]]
Margins: TypeAlias = Annotated[Tensor, "sample", "ensemble"]

_POOL_SIZE = 2**15  # its distribution is then within about 0.005 of the true one
_POOL_DRAWS_AT_ONCE = 2**22
_PATCH_ENTRIES_AT_ONCE = 2**21  # samples × dimension
_EXTREME_DEVIATIONS = 8  # a Gaussian number goes further about once in 10^15 draws


class InfiniteMargins:
    """Each ensemble is reduced to a table of its logits on each feature alone.

    A fresh noise patch meets untrained weights, so what it adds to a logit has one distribution,
    whatever the model and the class. It is drawn from a pool, and only where it could turn the
    answer.

    Attributes:
        chunk: How many samples to take at a time.
    """

    chunk = 4000

    def __init__(self, networks: Networks, ensembles: Ensembles, seed: int) -> None:
        self._sizes = [len(members) for members in ensembles]
        self._table: Annotated[Tensor, "level", "feature", "class", "ensemble"]
        self._table = _by_ensemble(networks.logit_table(), ensembles)
        self._pool = _noise_logits(networks.setting, seed)
        # Each member's noise moves a margin by at most the pool's spread.
        spread = float(self._pool.max() - self._pool.min())
        self._reach_of_noise = spread * self._table.new_tensor(self._sizes)

    def __call__(self, samples: Samples) -> Margins:
        """Return the margins, without their noise where that could not change their sign."""
        labels = samples.labels.to(self._table.device)
        logits = sum_over_features(self._table, samples.levels)
        margins = _margins(logits, labels)
        is_close = margins.abs() < self._reach_of_noise
        for ensemble in is_close.any(0).nonzero().flatten().tolist():
            close = is_close[:, ensemble].nonzero().flatten()
            shape = (self._sizes[ensemble], len(close), samples.setting.classes)
            draws = generator((*samples.key, ensemble)).integers(len(self._pool), size=shape)
            noise = self._pool[torch.from_numpy(draws)].sum(0)
            with_noise = logits[close, :, ensemble] + noise.to(logits)
            margins[close, ensemble] = _margins(with_noise, labels[close])
        return margins


class FiniteMargins:
    """Every model reads every noisy patch of a sample, unless no noise could make it wrong.

    Noise adds a Gaussian number to a neuron's input. With each of those at its worst, a table of
    the features bounds every logit, and that settles nearly all multi-view samples.

    Attributes:
        chunk: How many samples to take at a time.
    """

    def __init__(self, networks: Networks, ensembles: Ensembles) -> None:
        self._vectors = networks.vectors()
        self._ensembles = ensembles
        setting, dimension = networks.setting, self._vectors.shape[1]
        self.chunk = max(_PATCH_ENTRIES_AT_ONCE // dimension, setting.classes)

        # A reach is the most that some noise moves each neuron's input. The first is for norm 1.
        unit_reach = _EXTREME_DEVIATIONS * self._vectors.norm(dim=1) / math.sqrt(dimension)
        feature_noise_reach = setting.feature_noise * networks.weights.abs().sum(1)
        patch_reach = setting.patch_noise_norm * unit_reach + feature_noise_reach
        pure_noise_reach = setting.noise_norm * unit_reach + feature_noise_reach

        # The activation never falls, so these bound the logits. Pure noise adds at least 0.
        self._lowest = self._summed(_shifted_table(networks, -patch_reach))
        self._highest = self._summed(_shifted_table(networks, patch_reach))
        self._most_from_pure_noise = self._summed(smoothed_relu(pure_noise_reach, setting).sum(-1))

    def __call__(self, samples: Samples) -> Margins:
        """Return the margins, or a lower bound where that is positive for every ensemble."""
        labels = samples.labels.to(self._vectors.device)
        own = (torch.arange(len(labels), device=labels.device), labels)
        worst = sum_over_features(self._highest, samples.levels) + self._most_from_pure_noise
        worst[own] = sum_over_features(self._lowest, samples.levels)[own]
        margins = _margins(worst, labels)

        unsettled = (margins <= 0).any(1).nonzero().flatten()
        if len(unsettled) > 0:
            patches = noisy_patches(samples.chosen(unsettled.cpu()))
            by_model = logits_on(patches, self._vectors, samples.setting)
            margins[unsettled] = _margins(self._summed(by_model), labels[unsettled])
        return margins

    def _summed(self, by_model: Annotated[Tensor, "model", "..."]) -> Tensor:
        return _by_ensemble(by_model, self._ensembles)


def _by_ensemble(
    by_model: Annotated[Tensor, "model", "..."], ensembles: Ensembles
) -> Annotated[Tensor, "...", "ensemble"]:
    return torch.stack([by_model[list(members)].sum(0) for members in ensembles], dim=-1)


def _shifted_table(
    networks: Networks, shifts: Annotated[Tensor, "model", "class", "neuron"]
) -> Annotated[Tensor, "model", "level", "feature", "class"]:
    """Return `Networks.logit_table` as it would be with each neuron's input shifted."""
    levels = Levels.of(networks.setting)
    by_level = [
        count * smoothed_relu(strength * networks.weights + shifts[:, None], networks.setting)
        for strength, count in zip(levels.patch_strengths, levels.patch_counts, strict=True)
    ]
    return torch.stack([activations.sum(-1) for activations in by_level], dim=1)


@lru_cache(maxsize=1)  # the learners of a data seed are tested one after another
def _noise_logits(setting: Setting, seed: int) -> Annotated[Tensor, "draw"]:
    """Draw what a fresh noise patch adds to one logit of one model, many times."""
    samples_at_once = max(_POOL_DRAWS_AT_ONCE // (setting.classes * setting.neurons), 1)
    samples = math.ceil(_POOL_SIZE / setting.classes)
    parts = []
    for first in range(0, samples, samples_at_once):
        count = min(samples_at_once, samples - first)
        inputs = untrained_noise(setting, count, (Stream.TEST_NOISE, seed, first))
        parts.append(smoothed_relu(inputs, setting).sum(-1).flatten())
    return torch.cat(parts)


def _margins(
    logits: Annotated[Tensor, "sample", "class", "..."], labels: Annotated[Tensor, "sample"]
) -> Annotated[Tensor, "sample", "..."]:
    """Return the label's logit less the largest other."""
    samples = torch.arange(len(labels), device=labels.device)
    of_the_label = logits[samples, labels]
    # Hiding the label's logit for a moment saves a copy of the largest array here.
    logits[samples, labels] = -torch.inf
    of_the_rival = logits.amax(1)
    logits[samples, labels] = of_the_label
    return of_the_label - of_the_rival
