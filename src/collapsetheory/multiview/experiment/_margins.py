"""By how much ensembles are right or wrong on fresh samples, for each kind of data."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, TypeAlias

import torch
from torch import Tensor

from collapsetheory.multiview._random import Stream, generator
from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview.data._noisy import noisy_patches
from collapsetheory.multiview.data._samples import Samples
from collapsetheory.multiview.model._activation import smoothed_relu
from collapsetheory.multiview.model._incidence import sum_over_features
from collapsetheory.multiview.model._networks import Networks, untrained_noise
from collapsetheory.multiview.model._on_patches import hidden_on

# For each ensemble, the places in the batch of the models whose logits are summed.
Ensembles: TypeAlias = Sequence[Sequence[int]]
Margins: TypeAlias = Annotated[Tensor, "sample", "ensemble"]

_POOL_SIZE = 2**15  # its distribution is then within about 0.005 of the true one
_POOL_DRAWS_AT_ONCE = 2**22
_PATCH_ENTRIES_AT_ONCE = 2**19  # samples × dimension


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
        by_model = networks.logit_table()
        summed = [by_model[list(members)].sum(0) for members in ensembles]
        self._table: Annotated[Tensor, "level", "feature", "class", "ensemble"]
        self._table = torch.stack(summed, dim=-1)
        self._pool = _noise_logits(networks.setting, seed)
        spread = float(self._pool.max() - self._pool.min())
        self._reach_of_noise = spread * self._table.new_tensor(self._sizes)

    def __call__(self, samples: Samples) -> Margins:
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
    """Every model reads every noisy patch.

    Attributes:
        chunk: How many samples to take at a time.
    """

    def __init__(self, networks: Networks, ensembles: Ensembles) -> None:
        self._vectors = networks.vectors()
        self._ensembles = ensembles
        self.chunk = max(_PATCH_ENTRIES_AT_ONCE // self._vectors.shape[1], networks.setting.classes)

    def __call__(self, samples: Samples) -> Margins:
        by_model = hidden_on(noisy_patches(samples), self._vectors, samples.setting).sum(-1)
        logits = torch.stack([by_model[list(members)].sum(0) for members in self._ensembles], -1)
        return _margins(logits, samples.labels.to(logits.device))


@lru_cache(maxsize=1)  # the learners of a data seed are tested one after another
def _noise_logits(setting: Setting, seed: int) -> Annotated[Tensor, "draw"]:
    """Draw what a fresh noise patch adds to one logit of one model, many times."""
    samples_at_once = max(_POOL_DRAWS_AT_ONCE // (setting.classes * setting.neurons), 1)
    samples = -(-_POOL_SIZE // setting.classes)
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
