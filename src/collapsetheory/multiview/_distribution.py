"""The multi-view distribution, in the coordinates of its features."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import torch
from torch import Tensor

from collapsetheory._core.checks import number, whole
from collapsetheory._core.errors import InputError
from collapsetheory.multiview._setting import Setting

MAX_ENTRIES = 10**9
Key = tuple[int, ...]


class Stream(IntEnum):
    """The first number of a key. It keeps the uses of one seed independent."""

    DATA = 1
    TEST = 2
    MEMBER = 3
    STUDENT = 4
    FEATURES = 5
    PATCHES = 6
    CONTRAST = 7


def checked_seed(seed: int) -> int:
    """Return `seed`, if it can be part of a key."""
    return whole("seed", seed, 0, 2**32 - 1)


def generator(*key: int) -> np.random.Generator:
    """Return the random numbers of a key. They are the same on every device."""
    return np.random.default_rng([len(key), *key])


def level_table(setting: Setting) -> tuple[Tensor, Tensor]:
    """Return, for each level, the strength on one patch and the number of patches.

    A level is one way for a feature to occur: a full view, a foreign, a faded or a faint feature,
    in this order, at one of its strengths.
    """
    views = [strength / setting.view_patches for strength in setting.view_strengths]
    others = [*setting.foreign_strengths, *setting.faded_strengths, *setting.faint_strengths]
    counts = [setting.view_patches] * len(views) + [1] * len(others)
    return torch.tensor(views + others, dtype=torch.float64), torch.tensor(counts)


@dataclass(frozen=True, eq=False, repr=False)
class Samples:
    """Samples of the multi-view distribution. Feature ``2 * i + v`` is view v of class i.

    Attributes:
        setting: What they were drawn from.
        labels: (samples,).
        single_view: (samples,), true where one view is faded.
        levels: (samples, 2 classes). How each feature occurs, as an index into the setting's view,
            foreign, faded and faint strengths laid end to end, or -1 where it is absent.
        key: Identifies the draw, and with it the noise patches.
    """

    setting: Setting
    labels: Tensor
    single_view: Tensor
    levels: Tensor
    key: Key

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<{len(self)} samples, {int(self.single_view.sum())} single-view>"

    @property
    def strengths(self) -> Tensor:
        """(samples, 2 classes): each feature's strength, summed over patches."""
        strength, count = level_table(self.setting)
        return (strength * count)[self.levels.long()] * (self.levels >= 0)


def draw(
    setting: Setting, count: int | None = None, *, mu: float | None = None, seed: int = 0
) -> Samples:
    """Draw samples of the multi-view distribution (Allen-Zhu and Li, arXiv 2012.09816).

    A sample holds both views of its class, each foreign feature with probability s/k, and a patch
    of noise. In a single-view sample one view, chosen by a fair coin, is faded, and the foreign
    features are faint. Classes are balanced, and exactly ``round(mu * count)`` are single-view.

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
    if count * 2 * setting.classes > MAX_ENTRIES:
        raise InputError(
            f"count × 2 classes must be at most {MAX_ENTRIES:,}, got {count:,} samples of "
            f"{setting.classes} classes; draw them in parts, with different seeds"
        )
    singles = round(count * (setting.mu if mu is None else number("mu", mu, 0, 1)))
    return draw_keyed(setting, count, singles, (Stream.DATA, checked_seed(seed), count, singles))


def draw_keyed(setting: Setting, count: int, singles: int, key: Key) -> Samples:
    """Draw `count` samples, `singles` of them single-view, from the random numbers of `key`."""
    rng, k = generator(*key), setting.classes
    kinds = ("view", "foreign", "faded", "faint")
    sizes = np.array([len(getattr(setting, f"{kind}_strengths")) for kind in kinds])
    starts = sizes.cumsum() - sizes
    labels = rng.permutation(k)[rng.permutation(count) % k]
    single = rng.permutation(count) < singles

    levels = np.full((count, 2 * k), -1, dtype=np.int8)
    rows, columns = np.nonzero(rng.random(levels.shape, dtype=np.float32) < setting.foreign / k)
    kind = np.where(single[rows], kinds.index("faint"), kinds.index("foreign"))
    levels[rows, columns] = starts[kind] + rng.integers(sizes[kind])

    faded = single[:, None] & (rng.integers(2, size=(count, 1)) == [0, 1])
    kind = np.where(faded, kinds.index("faded"), kinds.index("view"))
    own = np.stack([2 * labels, 2 * labels + 1], axis=1)
    levels[np.arange(count)[:, None], own] = starts[kind] + rng.integers(sizes[kind])
    return Samples(
        setting, torch.from_numpy(labels), torch.from_numpy(single), torch.from_numpy(levels), key
    )
