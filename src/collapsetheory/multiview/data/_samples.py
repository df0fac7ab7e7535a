"""Samples of the multi-view distribution, in the coordinates of its features."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from torch import Tensor

from collapsetheory._core.checks import number, whole
from collapsetheory._core.errors import InputError
from collapsetheory.multiview._random import Key, Stream, checked_seed, generator
from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview.data._levels import ABSENT, Levels, Occurrence, draw_levels

MAX_ENTRIES = 10**9  # of one array of data, which is 4 GB in float32


@dataclass(frozen=True, eq=False, repr=False)
class Samples:
    """Samples of the multi-view distribution. Feature ``views * i + v`` is view v of class i.

    Attributes:
        setting: What they were drawn from.
        labels: (samples,).
        single_view: (samples,), true where all views but one are faded.
        levels: (samples, features). How each feature occurs, as an index into the setting's view,
            foreign, faded and faint strengths laid end to end, or -1 where it is absent.
        key: Identifies the draw, and with it the noise patches.
    """

    setting: Setting
    labels: Annotated[Tensor, "sample"]
    single_view: Annotated[Tensor, "sample"]
    levels: Annotated[Tensor, "sample", "feature"]
    key: Key

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<{len(self)} samples, {int(self.single_view.count_nonzero())} single-view>"

    def chosen(self, places: Annotated[Tensor, "place"]) -> "Samples":
        """Return the samples at some places, with other noise than they have here.

        That noise depends on the number of places, and not on which they are.
        """
        key = (*self.key, len(places))
        return Samples(
            self.setting, self.labels[places], self.single_view[places], self.levels[places], key
        )

    @property
    def strengths(self) -> Annotated[Tensor, "sample", "feature"]:
        """(samples, features): each feature's strength, summed over patches."""
        levels = Levels.of(self.setting)
        totals = torch.from_numpy(np.multiply(levels.patch_strengths, levels.patch_counts))
        return torch.where(self.levels == ABSENT, 0, totals[self.levels.long()])


def draw(
    setting: Setting, count: int | None = None, *, mu: float | None = None, seed: int = 0
) -> Samples:
    """Draw samples of the multi-view distribution (Allen-Zhu and Li, arXiv 2012.09816).

    A sample holds the views of its class, each foreign feature with probability s/k, and a patch
    of noise. A single-view sample keeps one view, chosen uniformly. Its other views are faded, and
    its foreign features faint. Classes are balanced, and ``round(mu * count)`` are single-view.

    Args:
        setting: The distribution.
        count: The default is ``setting.train_samples``.
        mu: The share of single-view samples. The default is ``setting.mu``.
        seed: Draws that differ in `seed`, `count` or `mu` are independent.

    Examples:
        >>> draw(Setting(), 1000, mu=0.05)
        <1000 samples, 50 single-view>
    """
    count = setting.train_samples if count is None else whole("count", count)
    mu = setting.mu if mu is None else number("mu", mu, 0, 1)
    if count * setting.feature_count > MAX_ENTRIES:
        raise InputError(
            f"count × views × classes must be at most {MAX_ENTRIES:,}, got {count:,} samples of "
            f"{setting.classes} classes; draw them in parts, with different seeds"
        )
    single_view_count = round(count * mu)
    key = (Stream.DATA, checked_seed(seed), count, single_view_count)
    return draw_by_key(setting, count, single_view_count, key)


def draw_by_key(setting: Setting, count: int, single_view_count: int, key: Key) -> Samples:
    """Draw `count` samples, of which so many are single-view, from the random numbers of `key`."""
    source = generator(key)
    # The classes are shuffled too, so that chance decides which get the samples that are left over.
    labels = source.permutation(setting.classes)[source.permutation(count) % setting.classes]
    single_view = source.permutation(count) < single_view_count
    levels = np.full((count, setting.feature_count), ABSENT, dtype=np.int8)

    # Every feature has its chance to be foreign. The sample's own views are overwritten below.
    is_present = source.random(levels.shape, dtype=np.float32) < setting.foreign / setting.classes
    samples, features = np.nonzero(is_present)
    foreign_kinds = np.where(single_view[samples], Occurrence.FAINT, Occurrence.FOREIGN)
    levels[samples, features] = draw_levels(foreign_kinds, setting, source)

    views = np.arange(setting.views)
    # Counted from the last view, so that with two views the number drawn names the faded one.
    strong_views = setting.views - 1 - source.integers(setting.views, size=(count, 1))
    is_faded = single_view[:, None] & (strong_views != views)
    own_kinds = np.where(is_faded, Occurrence.FADED, Occurrence.VIEW)
    own_features = setting.views * labels[:, None] + views
    levels[np.arange(count)[:, None], own_features] = draw_levels(own_kinds, setting, source)

    return Samples(
        setting,
        labels=torch.from_numpy(labels),
        single_view=torch.from_numpy(single_view),
        levels=torch.from_numpy(levels),
        key=key,
    )
