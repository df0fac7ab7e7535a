"""Levels: the few ways in which a feature can occur in a sample.

A level is one kind of occurrence at one of its strengths. Levels are numbered through the setting's
view, foreign, faded and faint strengths, laid end to end. A sample is then one level for each
feature, and a network needs one activation for each level, however many samples there are.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from collapsetheory._core.arrays import IntArray
from collapsetheory.multiview._setting import Setting

ABSENT = -1  # in place of a level, for a feature that a sample does not hold
FULL_VIEW = 0  # the level of a view at the first of its strengths


class Occurrence(IntEnum):
    """A kind of occurrence of a feature. The values give the order of the levels."""

    VIEW = 0  # of the sample's own class, shared equally by several patches
    FOREIGN = 1  # of another class, in a multi-view sample
    FADED = 2  # a weak view of a single-view sample
    FAINT = 3  # of another class, in a single-view sample


@dataclass(frozen=True)
class Levels:
    """What each level puts into a sample.

    Attributes:
        patch_strengths: For each level, the feature's strength on one patch.
        patch_counts: For each level, the number of such patches.
    """

    patch_strengths: tuple[float, ...]
    patch_counts: tuple[int, ...]

    @classmethod
    def of(cls, setting: Setting) -> Self:
        """Return the levels of a setting."""
        patch_strengths = []
        patch_counts = []
        for kind in Occurrence:
            count = setting.view_patches if kind is Occurrence.VIEW else 1
            for strength in _strengths_of(kind, setting):
                patch_strengths.append(strength / count)
                patch_counts.append(count)
        return cls(tuple(patch_strengths), tuple(patch_counts))

    def __len__(self) -> int:
        return len(self.patch_counts)


class FeaturePatches(NamedTuple):
    """One entry for each patch that holds a feature, sample by sample and feature by feature."""

    sample: IntArray
    feature: IntArray
    level: IntArray


def draw_levels(kinds: IntArray, setting: Setting, source: np.random.Generator) -> IntArray:
    """For each `Occurrence` in an array of any shape, draw one of its levels uniformly."""
    level_counts = np.array([len(_strengths_of(kind, setting)) for kind in Occurrence])
    first_levels = level_counts.cumsum() - level_counts
    levels: IntArray = first_levels[kinds] + source.integers(level_counts[kinds])
    return levels


def feature_patches(sample_levels: NDArray[np.integer], levels: Levels) -> FeaturePatches:
    """List the patches that hold a feature, given the (samples, features) levels."""
    samples, features = np.nonzero(sample_levels != ABSENT)
    present = sample_levels[samples, features].astype(np.int64)
    copies = np.array(levels.patch_counts)[present]
    return FeaturePatches(samples.repeat(copies), features.repeat(copies), present.repeat(copies))


def _strengths_of(kind: Occurrence, setting: Setting) -> tuple[float, ...]:
    by_kind = {
        Occurrence.VIEW: setting.view_strengths,
        Occurrence.FOREIGN: setting.foreign_strengths,
        Occurrence.FADED: setting.faded_strengths,
        Occurrence.FAINT: setting.faint_strengths,
    }
    return by_kind[kind]
