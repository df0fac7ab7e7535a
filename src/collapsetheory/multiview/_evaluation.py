"""Test error on fresh data, a chunk at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory.multiview._distribution import Key, Samples, Stream, checked_seed, draw_keyed
from collapsetheory.multiview._networks import Networks, unseen_noise
from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview._table import smoothed_relu, sum_rows

_CHUNK = 4000  # samples


class Errors(NamedTuple):
    """Test error rates on single-view and on multi-view data, one for each model or ensemble."""

    single_view: np.ndarray
    multi_view: np.ndarray


def evaluate(
    networks: Networks,
    ensembles: Sequence[Sequence[int]] | None = None,
    *,
    single_view_tests: int | None = None,
    multi_view_tests: int | None = None,
    seed: int = 0,
) -> Errors:
    """Measure test error on fresh samples, in memory that does not depend on their number.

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
    setting, seed = networks.setting, checked_seed(seed)
    groups = [[i] for i in range(len(networks))] if ensembles is None else ensembles
    if not len(groups) or not all(len(group) for group in groups):
        raise InputError("ensembles must list at least one ensemble, each with a model or more")
    groups = [[whole("a member's index", i, 0, len(networks) - 1) for i in g] for g in groups]
    singles = setting.single_view_tests if single_view_tests is None else single_view_tests
    multis = setting.multi_view_tests if multi_view_tests is None else multi_view_tests
    return Errors(
        error_rate(networks, groups, whole("single_view_tests", singles), seed, single_view=True),
        error_rate(networks, groups, whole("multi_view_tests", multis), seed, single_view=False),
    )


def error_rate(
    networks: Networks, groups: Sequence[Sequence[int]], count: int, seed: int, *, single_view: bool
) -> np.ndarray:
    """Return each group's error on `count` fresh samples of one kind."""
    tables = torch.cat([networks[i : i + 1].table().sum(-1) for i in range(len(networks))])
    table = torch.stack([tables[list(group)].sum(0) for group in groups], dim=-1)
    sizes = [len(group) for group in groups]
    wrong = np.zeros(len(groups), dtype=np.int64)
    for index, start in enumerate(range(0, count, _CHUNK)):
        size, key = min(_CHUNK, count - start), (Stream.TEST, seed, single_view, index)
        samples = draw_keyed(networks.setting, size, size * single_view, key)
        wrong += _mistakes(table, sizes, samples)
    return wrong / count


def _mistakes(table: Tensor, sizes: list[int], samples: Samples) -> np.ndarray:
    """Count the mistakes of each ensemble in a (levels, features, classes, ensembles) table."""
    setting, labels = samples.setting, samples.labels.to(table.device)
    logits = sum_rows(table, samples.levels)
    margin = _margin(logits, labels)
    # Unseen noise adds to a logit far less than if every neuron were 8 deviations out. It is drawn
    # only for the samples that even this much could turn.
    extreme = smoothed_relu(torch.tensor(8 * setting.init_scale * setting.noise_norm), setting)
    close = margin.abs() < table.new_tensor(sizes) * setting.neurons * extreme.item()
    for group in close.any(0).nonzero().flatten().tolist():
        rows = close[:, group]
        noise = _noise_logits(setting, int(rows.sum()), sizes[group], (*samples.key, group))
        margin[rows, group] = _margin(logits[rows, :, group] + noise.to(logits), labels[rows])
    return (~(margin > 0)).sum(0).cpu().numpy()


def _noise_logits(setting: Setting, count: int, members: int, key: Key) -> Tensor:
    total = torch.zeros(count, setting.classes)
    for member in range(members):
        total += smoothed_relu(unseen_noise(setting, count, (*key, member)), setting).sum(-1)
    return total


def _margin(logits: Tensor, labels: Tensor) -> Tensor:
    """The label's logit less the largest other. Classes are the second axis."""
    own = (torch.arange(len(labels), device=labels.device), labels)
    right = logits[own]
    logits[own] = -torch.inf
    rival = logits.amax(1)
    logits[own] = right
    return right - rival
