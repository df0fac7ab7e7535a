"""The ways in which a run can leave the regime that the theory describes.

Each check returns a sentence on what happened, or None. To add one, list it in `_CHECKS`.
"""

from collections.abc import Callable, Mapping
from typing import Annotated, TypeAlias

import numpy as np

from collapsetheory._core.arrays import IntArray
from collapsetheory.multiview._setting import VIEWS, Setting
from collapsetheory.multiview.experiment._measurement import Learner, Measurement

Learners: TypeAlias = Mapping[Learner, Measurement]

_MU_TOLERANCE = 1e-9  # for the rounding of mu × samples
_MOST_CLASSES_WITH_BOTH_VIEWS = 0.1  # near ties give about 0.02 in the presets
_MOST_MULTI_VIEW_ERROR = 0.0005  # at mu = 0.01 this adds 0.05 mu to the total error


def regime_problems(setting: Setting, learners: Learners) -> dict[str, str]:
    """Return a sentence for each check that the run fails, by the check's name."""
    findings = {name: check(setting, learners) for name, check in _CHECKS.items()}
    return {name: sentence for name, sentence in findings.items() if sentence is not None}


def _mu_is_rounded(setting: Setting, learners: Learners) -> str | None:
    share = round(setting.mu * setting.train_samples) / setting.train_samples
    if abs(share - setting.mu) <= _MU_TOLERANCE:
        return None
    return f"mu is {share:.4g} in the training set and {setting.mu:.4g} in the tests"


def _both_views_are_learned(setting: Setting, learners: Learners) -> str | None:
    share = np.mean(_view_counts(learners["single"]) == VIEWS)
    if share <= _MOST_CLASSES_WITH_BOTH_VIEWS:
        return None
    return f"single models learned both views of {share:.1%} of the classes"


def _no_view_is_learned(setting: Setting, learners: Learners) -> str | None:
    share = np.mean(_view_counts(learners["single"]) == 0)
    if share == 0:
        return None
    return f"single models learned no view of {share:.1%} of the classes"


def _students_miss_views(setting: Setting, learners: Learners) -> str | None:
    share = np.mean(learners["ensemble"].learned_views & ~learners["distilled"].learned_views)
    if share == 0:
        return None
    return f"students missed {share:.1%} of the views, though taught them"


def _training_set_is_not_fitted(setting: Setting, learners: Learners) -> str | None:
    names = [name for name, measured in learners.items() if measured.train_accuracy.min() < 1]
    if not names:
        return None
    return f"the training set was not fitted: {', '.join(names)}"


def _multi_view_error_is_high(setting: Setting, learners: Learners) -> str | None:
    names = [
        name
        for name, measured in learners.items()
        if measured.multi_view_error.mean() > _MOST_MULTI_VIEW_ERROR
    ]
    if not names:
        return None
    return f"multi-view error is over {_MOST_MULTI_VIEW_ERROR}: {', '.join(names)}"


def _view_counts(measured: Measurement) -> Annotated[IntArray, "data seed", "model", "class"]:
    counts: IntArray = np.count_nonzero(measured.learned_views, axis=-1)
    return counts


_CHECKS: dict[str, Callable[[Setting, Learners], str | None]] = {
    "mu": _mu_is_rounded,
    "both_views": _both_views_are_learned,
    "no_view": _no_view_is_learned,
    "missed_views": _students_miss_views,
    "not_fitted": _training_set_is_not_fitted,
    "multi_view_error": _multi_view_error_is_high,
}
