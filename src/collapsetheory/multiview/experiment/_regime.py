"""The ways in which a run can leave the regime that the theory describes.

Each check returns a sentence on what happened and what to change, or None. To add one, list it in
`_CHECKS`.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Annotated

import numpy as np

from collapsetheory._core.arrays import IntArray
from collapsetheory.multiview._constants import RULES, Constant
from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview.experiment._measurement import Learner, Measurement
from collapsetheory.multiview.experiment._summary import LearnerSummary, summarise

_MU_TOLERANCE = 1e-9  # for the rounding of mu × samples
_MOST_CLASSES_WITH_MORE_VIEWS = 0.1  # near ties give about 0.03 in the presets
_MOST_MULTI_VIEW_ERROR = 0.0005  # at mu = 0.01 this adds 0.05 mu to the total error
_WIDEST_HALF_INTERVAL = 0.02

# How far a single-view error may be from the law's limit. Ties and finite sizes only lower it.
_MOST_BELOW_THE_LAW = 0.06
_MOST_ABOVE_THE_LAW: dict[Learner, float] = {
    "single": 0.02,
    "ensemble": 0.005,
    "distilled": 0.005,
    "self_distilled": 0.01,
}
_REMEDY_ABOVE_THE_LAW: dict[Learner, str] = {
    "single": "raise neurons or train_samples",
    "ensemble": "raise members",
    "distilled": "raise members or neurons",
    "self_distilled": "raise pairs, neurons or extra_self_distill_steps",
}
_MODELS_OF: dict[Learner, str] = {
    "single": "members",
    "ensemble": "members",
    "distilled": "students",
    "self_distilled": "pairs",
}

# How far it may be from what the learned views imply. Half-learned views lower it by a few percent.
_UNEXPLAINED_ERROR = 0.003
_UNEXPLAINED_SHARE = 0.1
_SAMPLING_DEVIATIONS = 3

_FAR_FROM_THE_RULE = 1.25  # as a ratio, either way
_NOT_FROM_TRAINING = ("mu", "wide_interval")  # problems that no constant of training causes

# The least and the greatest value of each field for which the rule was fitted.
_FITTED_RANGES = {
    "classes": (10, 40),
    "views": (2, 4),
    "mu": (0.005, 0.03),
    "train_samples": (200, 1600),
    "power": (3, 5),
}
# These kept their defaults.
_NOT_VARIED = (
    "dimension",
    "view_patches",
    "view_strengths",
    "feature_noise",
    "threshold",
    "beta",
    "gate",
)


@dataclass(frozen=True)
class _Run:
    """What the checks look at."""

    setting: Setting
    learners: Mapping[Learner, Measurement]

    @cached_property
    def summaries(self) -> dict[Learner, LearnerSummary]:
        return {name: summarise(name, each, self.setting) for name, each in self.learners.items()}

    @property
    def views_of_single_models(self) -> Annotated[IntArray, "data seed", "model", "class"]:
        counts: IntArray = np.count_nonzero(self.learners["single"].learned_views, axis=-1)
        return counts


def regime_problems(setting: Setting, learners: Mapping[Learner, Measurement]) -> dict[str, str]:
    """Return a sentence for each check that the run fails, by the check's name."""
    run = _Run(setting, learners)
    findings = {name: check(run) for name, check in _CHECKS.items()}
    if any(sentence for name, sentence in findings.items() if name not in _NOT_FROM_TRAINING):
        findings["untuned"] = _fields_are_outside_the_fit(setting)
        findings["constants"] = _constants_are_far_from_the_rule(setting)
    return {name: sentence for name, sentence in findings.items() if sentence is not None}


def _mu_is_rounded(run: _Run) -> str | None:
    mu, samples = run.setting.mu, run.setting.train_samples
    share = round(mu * samples) / samples
    if abs(share - mu) <= _MU_TOLERANCE:
        return None
    return (
        f"mu is {share:.4g} in the training set and {mu:.4g} in the tests; "
        "change mu or train_samples, so that their product is whole"
    )


def _several_views_are_learned(run: _Run) -> str | None:
    share = np.mean(run.views_of_single_models > 1)
    if share <= _MOST_CLASSES_WITH_MORE_VIEWS:
        return None
    return (
        f"single models learned more than one view of {share:.1%} of the classes; "
        "lower init_scale or mu, or raise noise_norm"
    )


def _no_view_is_learned(run: _Run) -> str | None:
    share = np.mean(run.views_of_single_models == 0)
    if share == 0:
        return None
    return (
        f"single models learned no view of {share:.1%} of the classes; "
        "raise train_samples, neurons or extra_steps, or lower noise_norm"
    )


def _students_miss_views(run: _Run) -> str | None:
    taught, learned = (run.learners[name].learned_views for name in ("ensemble", "distilled"))
    share = np.mean(taught & ~learned)
    if share == 0:
        return None
    return (
        f"students missed {share:.1%} of the views, though taught them; "
        "raise neurons, teacher_scale or extra_distill_steps"
    )


def _training_set_is_not_fitted(run: _Run) -> str | None:
    names = [name for name, measured in run.learners.items() if measured.train_accuracy.min() < 1]
    if not names:
        return None
    if "single" in names:
        remedy = "raise extra_steps or noise_norm"
    elif "distilled" in names:
        remedy = "raise extra_distill_steps, or lower cap or push_lr"
    else:
        remedy = "lower cap or push_lr"
    return f"the training set was not fitted: {', '.join(names)}; {remedy}"


def _multi_view_error_is_high(run: _Run) -> str | None:
    errors = {name: summary["multi_view_error"] for name, summary in run.summaries.items()}
    high = [
        f"{name} {error:.2g}" for name, error in errors.items() if error > _MOST_MULTI_VIEW_ERROR
    ]
    if not high:
        return None
    if errors["single"] > _MOST_MULTI_VIEW_ERROR:
        remedy = "raise train_samples or neurons, or lower foreign_strengths"
    else:
        remedy = "lower cap or push_lr, or raise neurons"
    return f"multi-view error is over {_MOST_MULTI_VIEW_ERROR}: {', '.join(high)}; {remedy}"


def _views_do_not_explain_a_rate(run: _Run) -> str | None:
    tests, sentences = run.setting.single_view_tests, []
    for name, summary in run.summaries.items():
        error, implied = summary["single_view_error"], summary["predicted"]["from_learned_views"]
        sampling = _SAMPLING_DEVIATIONS * math.sqrt(implied * (1 - implied) / tests)
        if abs(error - implied) <= _UNEXPLAINED_ERROR + _UNEXPLAINED_SHARE * implied + sampling:
            continue
        if error < implied:
            remedy = "some views are half learned, so lower init_scale or raise faint_strengths"
        else:
            remedy = "other features or noise outweigh a view, so raise neurons or train_samples"
        sentences.append(f"{name} errs {error:.3f}, but its views imply {implied:.3f}: {remedy}")
    return "; ".join(sentences) or None


def _a_rate_is_off_the_law(run: _Run) -> str | None:
    sentences = []
    for name, summary in run.summaries.items():
        error, limit = summary["single_view_error"], summary["predicted"]["limit"]
        if limit - _MOST_BELOW_THE_LAW <= error <= limit + _MOST_ABOVE_THE_LAW[name]:
            continue
        low, high = summary["intervals"]["single_view_error"]
        if low <= limit <= high:
            remedy = f"that may be chance, so raise {_MODELS_OF[name]} or single_view_tests"
        elif error > limit:
            remedy = _REMEDY_ABOVE_THE_LAW[name]
        elif summary["predicted"]["finite_size"] < limit - _MOST_BELOW_THE_LAW / 2:
            remedy = "raise foreign"
        else:
            remedy = "lower init_scale or mu"
        sentences.append(f"{name} errs {error:.3f}, where the law has {limit:.3f}: {remedy}")
    return "; ".join(sentences) or None


def _an_interval_is_wide(run: _Run) -> str | None:
    sentences = []
    for name, summary in run.summaries.items():
        low, high = summary["intervals"]["single_view_error"]
        half_width = (high - low) / 2
        if half_width > _WIDEST_HALF_INTERVAL:
            remedy = f"raise {_MODELS_OF[name]}, data_seeds or single_view_tests"
            sentences.append(f"{name} is measured only to ± {half_width:.3f}: {remedy}")
    return "; ".join(sentences) or None


def _fields_are_outside_the_fit(setting: Setting) -> str | None:
    """Name the fields that may be the cause of another problem, whose advice then seldom helps."""
    fitted_for = {}
    for name, (least, most) in _FITTED_RANGES.items():
        if not least <= getattr(setting, name) <= most:
            fitted_for[name] = f"{least} to {most}"
    for name in _NOT_VARIED:
        if getattr(setting, name) != getattr(Setting, name):
            fitted_for[name] = str(getattr(Setting, name))
    if not fitted_for:
        return None
    found = ", ".join(
        f"{name} is {getattr(setting, name)} and not {values}"
        for name, values in fitted_for.items()
    )
    remedy = f"change {' or '.join(fitted_for)}"
    return f"{found}; the constants were not fitted for that, so it may be the cause: {remedy}"


def _constants_are_far_from_the_rule(setting: Setting) -> str | None:
    """Name the given constants that may be the cause of another problem."""
    far = []
    for name, rule in RULES.items():
        given, derived = _size_of(getattr(setting, name)), _size_of(rule(setting))
        is_far = max(given, derived) > _FAR_FROM_THE_RULE * min(given, derived)
        is_generous = name in ("members", "pairs", "neurons") or name.endswith("steps")
        if is_far and not (is_generous and given > derived):
            far.append(f"{name} is {given:.5g} and not {derived:.5g}")
    if not far:
        return None
    return f"{', '.join(far)}; leave a constant out, and it is derived"


def _size_of(constant: Constant) -> float:
    return fmean(constant) if isinstance(constant, tuple) else constant


_CHECKS: dict[str, Callable[[_Run], str | None]] = {
    "mu": _mu_is_rounded,
    "both_views": _several_views_are_learned,
    "no_view": _no_view_is_learned,
    "missed_views": _students_miss_views,
    "not_fitted": _training_set_is_not_fitted,
    "multi_view_error": _multi_view_error_is_high,
    "unexplained_rate": _views_do_not_explain_a_rate,
    "off_the_law": _a_rate_is_off_the_law,
    "wide_interval": _an_interval_is_wide,
}
