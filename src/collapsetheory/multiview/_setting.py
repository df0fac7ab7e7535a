"""Every parameter of the multi-view model, its limits, and the presets."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from collapsetheory._core.checks import choice, number, positive, shown, whole
from collapsetheory._core.errors import InputError

Preset: TypeAlias = Literal["quick", "full"]

VIEWS = 2  # the features that each class owns

_FLOAT32_MAX = float(np.finfo(np.float32).max)  # experiments run in single precision
_MOST_STRENGTHS = 32  # of one kind, so that all four kinds can be numbered in an int8
_MOST_STEPS = 10**8
_MOST_MODELS = 10**4
_MOST_TESTS = 10**10


@dataclass(frozen=True, kw_only=True)
class Setting:
    """The data, the network, the training and the size of an experiment.

    The defaults are the preset ``quick``. A strength is drawn uniformly from its tuple.

    Attributes:
        classes: k. Each class owns two orthonormal features, its views.
        mu: The share of single-view samples, in training and test data alike.
        foreign: s. A sample holds each feature of the other classes with probability s/k.
        train_samples: The size of the training set. ``round(mu * train_samples)`` are single-view.
        view_patches: The number of patches that share a full-strength view equally.
        view_strengths: A full-strength view, summed over its patches.
        foreign_strengths: A foreign feature in a multi-view sample, on one patch.
        faded_strengths: The faded view of a single-view sample, on one patch.
        faint_strengths: A foreign feature in a single-view sample, on one patch.
        noise_norm: The norm of each sample's one patch of pure noise.
        neurons: m, the neurons of each class.
        power: q. The activation grows as z^q up to `threshold`, then linearly.
        threshold: t.
        init_scale: σ₀, the standard deviation of each initial weight.
        lr: The rate of full-batch descent on the mean cross-entropy.
        steps: The steps on labels that every model takes.
        extra_steps: At most this many more, until each training label has a probability over 1/2.
        teacher_scale: A teacher's logits are this times the mean of its members' logits.
        cap: Soft labels are ``softmax(beta * min(logits / cap, 1))``.
        beta: See `cap`.
        push_lr: η′, the rate of the push toward soft labels.
        distill_steps: The steps of a student.
        self_distill_steps: The steps of self-distillation.
        data_seeds: The independent training sets of an experiment.
        members: The models trained on labels for each set. They form its ensemble.
        students: The students of each ensemble.
        pairs: The pairs of members that are self-distilled for each set.
        single_view_tests: The fresh single-view test samples for each set.
        multi_view_tests: The fresh multi-view test samples for each set.

    Examples:
        >>> Setting.preset("full", classes=10).classes
        10
    """

    classes: int = 20
    mu: float = 0.01
    foreign: float = 4.0
    train_samples: int = 800
    view_patches: int = 16
    view_strengths: tuple[float, ...] = (1.0, 1.05)
    foreign_strengths: tuple[float, ...] = (0.15, 0.16)
    faded_strengths: tuple[float, ...] = (0.005,)
    faint_strengths: tuple[float, ...] = (0.025,)
    noise_norm: float = 0.42

    neurons: int = 48
    power: float = 3.0
    threshold: float = 1.0
    init_scale: float = 0.012

    lr: float = 650.0
    steps: int = 500
    extra_steps: int = 3000
    teacher_scale: float = 60.0
    cap: float = 10.0
    beta: float = 20.0
    push_lr: float = 1600.0
    distill_steps: int = 1400
    self_distill_steps: int = 700

    data_seeds: int = 1
    members: int = 20
    students: int = 2
    pairs: int = 16
    single_view_tests: int = 20_000
    multi_view_tests: int = 500_000

    def __post_init__(self) -> None:
        for field in fields(Setting):
            checked = _CHECKS[field.name](field.name, getattr(self, field.name))
            object.__setattr__(self, field.name, checked)
        number("foreign", self.foreign, 0, self.classes)  # s/k is a probability

    @classmethod
    def preset(cls, name: Preset = "quick", /, **changes: Any) -> Self:
        """Return the preset ``quick`` or ``full``, with any fields changed.

        Examples:
            >>> Setting.preset("quick").data_seeds, Setting.preset("full").data_seeds
            (1, 12)
        """
        presets = {"quick": cls(), "full": cls(data_seeds=12, pairs=20)}
        base = presets[choice("preset", name, presets)]
        for changed in changes:
            choice("a parameter's name", changed, [field.name for field in fields(cls)])
        return replace(base, **changes)

    @property
    def feature_count(self) -> int:
        """2k: the views of all classes together."""
        return VIEWS * self.classes


def _above_zero(name: str, value: object, most: float = _FLOAT32_MAX) -> float:
    return number(name, positive(name, value), 0, most)


def _strengths(name: str, values: object) -> tuple[float, ...]:
    if not isinstance(values, tuple | list) or not 1 <= len(values) <= _MOST_STRENGTHS:
        raise InputError(
            f"{name} must be a list of 1 to {_MOST_STRENGTHS} numbers, such as [0.5], "
            f"got {shown(values)}"
        )
    return tuple(number(f"each of {name}", value, 0) for value in values)


# For each field, what checks it and returns it in its plain type.
_CHECKS: dict[str, Callable[[str, object], object]] = {
    "classes": partial(whole, least=2, most=1000),
    "mu": partial(_above_zero, most=1),
    "foreign": partial(number, least=0),
    "train_samples": partial(whole, most=10**6),
    "view_patches": partial(whole, most=10**4),
    "view_strengths": _strengths,
    "foreign_strengths": _strengths,
    "faded_strengths": _strengths,
    "faint_strengths": _strengths,
    "noise_norm": partial(number, least=0, most=math.sqrt(_FLOAT32_MAX)),  # a step squares it
    "neurons": partial(whole, most=10**5),
    "power": partial(number, least=2, most=16),
    "threshold": _above_zero,
    "init_scale": _above_zero,
    "lr": _above_zero,
    "steps": partial(whole, least=0, most=_MOST_STEPS),
    "extra_steps": partial(whole, least=0, most=_MOST_STEPS),
    "teacher_scale": _above_zero,
    "cap": _above_zero,
    "beta": _above_zero,
    "push_lr": _above_zero,
    "distill_steps": partial(whole, least=0, most=_MOST_STEPS),
    "self_distill_steps": partial(whole, least=0, most=_MOST_STEPS),
    "data_seeds": partial(whole, most=10**4),
    "members": partial(whole, least=2, most=_MOST_MODELS),
    "students": partial(whole, most=_MOST_MODELS),
    "pairs": partial(whole, most=_MOST_MODELS),
    "single_view_tests": partial(whole, most=_MOST_TESTS),
    "multi_view_tests": partial(whole, most=_MOST_TESTS),
}
