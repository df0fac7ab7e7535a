"""Test error on fresh data, a chunk at a time."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
import torch
from torch import Tensor

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory.multiview._random import Key, Stream, checked_seed
from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview.data._samples import Samples, draw_by_key
from collapsetheory.multiview.model._activation import smoothed_relu
from collapsetheory.multiview.model._incidence import sum_over_features
from collapsetheory.multiview.model._networks import Networks, untrained_noise

# For each ensemble, the places in the batch of the models whose logits are summed.
Ensembles: TypeAlias = Sequence[Sequence[int]]

_SAMPLES_IN_A_CHUNK = 4000
# Unseen noise adds far less to a logit than if every neuron were this many deviations out.
_EXTREME_DEVIATIONS = 8


class SampleKind(IntEnum):
    """The two kinds of test data. The value is part of their key."""

    MULTI_VIEW = 0
    SINGLE_VIEW = 1


class Errors(NamedTuple):
    """Test error rates on single-view and on multi-view data, one for each model or ensemble."""

    single_view: Annotated[FloatArray, "ensemble"]
    multi_view: Annotated[FloatArray, "ensemble"]


def evaluate(
    networks: Networks,
    ensembles: Ensembles | None = None,
    *,
    single_view_tests: int | None = None,
    multi_view_tests: int | None = None,
    seed: int = 0,
) -> Errors:
    """Measure test error on fresh samples, in memory that does not depend on their number.

    A sample is wrong unless its label's logit is above every other.

    Args:
        networks: The models. All see the same samples.
        ensembles: Lists of models whose logits are summed. By default each model stands alone.
        single_view_tests: The default is the setting's.
        multi_view_tests: The default is the setting's.
        seed: Of the test data, which are independent of every result of `draw`.

    Examples:
        >>> from collapsetheory.multiview import draw, initialise
        >>> guessing = initialise(draw(Setting(classes=5, foreign=1, noise_norm=10, neurons=4)))
        >>> evaluate(guessing, multi_view_tests=5000).multi_view.round(1)
        array([0.8])
    """
    if single_view_tests is None:
        single_view_tests = networks.setting.single_view_tests
    if multi_view_tests is None:
        multi_view_tests = networks.setting.multi_view_tests
    single_view_tests = whole("single_view_tests", single_view_tests)
    multi_view_tests = whole("multi_view_tests", multi_view_tests)
    seed = checked_seed(seed)
    tested = Examinees(networks, _checked_ensembles(ensembles, len(networks)))
    return Errors(
        single_view=tested.error_rates(SampleKind.SINGLE_VIEW, single_view_tests, seed),
        multi_view=tested.error_rates(SampleKind.MULTI_VIEW, multi_view_tests, seed),
    )


def _checked_ensembles(ensembles: Ensembles | None, models: int) -> Ensembles:
    if ensembles is None:
        return [[model] for model in range(models)]
    if len(ensembles) == 0 or any(len(members) == 0 for members in ensembles):
        raise InputError("ensembles must list at least one ensemble, each with a model or more")
    return [
        [whole("a member's index", member, 0, models - 1) for member in members]
        for members in ensembles
    ]


class Examinees:
    """Ensembles under test, each reduced to a table of its logits on each feature alone.

    Drawing the noise of every neuron for every test sample would be most of the work. So the noise
    is drawn only for the samples whose answer it could turn.
    """

    def __init__(self, networks: Networks, ensembles: Ensembles) -> None:
        setting = networks.setting
        self._setting = setting
        self._sizes = [len(members) for members in ensembles]
        by_model = networks.logit_table()
        summed = [by_model[list(members)].sum(0) for members in ensembles]
        self._table: Annotated[Tensor, "level", "feature", "class", "ensemble"]
        self._table = torch.stack(summed, dim=-1)

        extreme_input = torch.tensor(_EXTREME_DEVIATIONS * setting.init_scale * setting.noise_norm)
        extreme_activation = smoothed_relu(extreme_input, setting).item()
        neurons_of_a_class = self._table.new_tensor(self._sizes) * setting.neurons
        self._reach_of_noise = neurons_of_a_class * extreme_activation

    def error_rates(
        self, kind: SampleKind, count: int, seed: int
    ) -> Annotated[FloatArray, "ensemble"]:
        """Return each ensemble's error on `count` fresh samples of one kind."""
        mistakes: IntArray = np.zeros(len(self._sizes), dtype=np.int64)
        for chunk, first in enumerate(range(0, count, _SAMPLES_IN_A_CHUNK)):
            size = min(_SAMPLES_IN_A_CHUNK, count - first)
            single_view_count = size if kind is SampleKind.SINGLE_VIEW else 0
            key = (Stream.TEST, seed, kind, chunk)
            mistakes += self._mistakes(draw_by_key(self._setting, size, single_view_count, key))
        return mistakes / count

    def _mistakes(self, samples: Samples) -> Annotated[IntArray, "ensemble"]:
        labels = samples.labels.to(self._table.device)
        logits = sum_over_features(self._table, samples.levels)
        margins = _margins(logits, labels)
        is_close = margins.abs() < self._reach_of_noise
        for ensemble in is_close.any(0).nonzero().flatten().tolist():
            close = is_close[:, ensemble].nonzero().flatten()
            key = (*samples.key, ensemble)
            noise = _noise_logits(self._setting, len(close), self._sizes[ensemble], key)
            with_noise = logits[close, :, ensemble] + noise.to(logits)
            margins[close, ensemble] = _margins(with_noise, labels[close])
        is_right = margins > 0
        return (~is_right).count_nonzero(0).cpu().numpy()


def _noise_logits(
    setting: Setting, count: int, members: int, key: Key
) -> Annotated[Tensor, "sample", "class"]:
    """Draw what the noise patches of `count` fresh samples add to an ensemble's logits."""
    total = torch.zeros(count, setting.classes)
    for member in range(members):
        total += smoothed_relu(untrained_noise(setting, count, (*key, member)), setting).sum(-1)
    return total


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
