"""The fields of a `Setting`, with their defaults and limits. `Setting` documents them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from collapsetheory._core.checks import flag, number, positive, shown, whole
from collapsetheory._core.errors import InputError

_DERIVED: Any = None  # the default of a field that has its own type once it is initialised

_FLOAT32_MAX = float(np.finfo(np.float32).max)  # experiments run in single precision
_LARGEST_NORM = math.sqrt(_FLOAT32_MAX)  # a step squares it
_MOST_STRENGTHS = 32  # of one kind, so that all four kinds can be numbered in an int8
_MOST_DIMENSIONS = 10**6
_MOST_STEPS = 10**8
_MOST_MODELS = 10**4
_MOST_TESTS = 10**10


@dataclass(frozen=True, kw_only=True)
class Parameters:
    """What the rules for the constants read, and what they fill in."""

    classes: int = 20
    views: int = 2
    mu: float = 0.01
    foreign: float = _DERIVED
    train_samples: int = 800
    dimension: int | None = None
    view_patches: int = 16
    view_strengths: tuple[float, ...] = (1.0, 1.05)
    foreign_strengths: tuple[float, ...] = _DERIVED
    faded_strengths: tuple[float, ...] = _DERIVED
    faint_strengths: tuple[float, ...] = _DERIVED
    noise_norm: float = _DERIVED
    patch_noise_norm: float = _DERIVED
    feature_noise: float = 0.0

    neurons: int = _DERIVED
    power: float = 3.0
    threshold: float = 1.0
    init_scale: float = _DERIVED

    lr: float = _DERIVED
    steps: int = _DERIVED
    extra_steps: int = _DERIVED
    teacher_scale: float = _DERIVED
    cap: float = _DERIVED
    beta: float = 20.0
    gate: bool = True
    push_lr: float = _DERIVED
    distill_steps: int = _DERIVED
    extra_distill_steps: int = _DERIVED
    self_distill_steps: int = _DERIVED
    extra_self_distill_steps: int = _DERIVED

    data_seeds: int = 1
    members: int = _DERIVED
    students: int = 2
    pairs: int = _DERIVED
    single_view_tests: int = 20_000
    multi_view_tests: int = 500_000

    @property
    def feature_count(self) -> int:
        """V k: the views of all classes together."""
        return self.views * self.classes

    def directions(self, samples: int) -> int:
        """Return the number of weights that a neuron has, on a training set of so many samples."""
        return self.feature_count + samples if self.dimension is None else self.dimension


def _above_zero(name: str, value: object, most: float = _FLOAT32_MAX) -> float:
    return number(name, positive(name, value), 0, most)


def _dimension(name: str, value: object) -> int | None:
    return None if value is None else whole(name, value, most=_MOST_DIMENSIONS)


def _strengths(name: str, values: object) -> tuple[float, ...]:
    if not isinstance(values, tuple | list) or not 1 <= len(values) <= _MOST_STRENGTHS:
        raise InputError(
            f"{name} must be a list of 1 to {_MOST_STRENGTHS} numbers, such as [0.5], "
            f"got {shown(values)}"
        )
    return tuple(number(f"each of {name}", value, 0) for value in values)


# For each field, what checks it and returns it in its plain type.
CHECKS: dict[str, Callable[[str, object], object]] = {
    "classes": partial(whole, least=2, most=1000),
    "views": partial(whole, least=2, most=32),
    "mu": partial(_above_zero, most=1),
    "foreign": partial(number, least=0),
    "train_samples": partial(whole, most=10**6),
    "dimension": _dimension,
    "view_patches": partial(whole, most=10**4),
    "view_strengths": _strengths,
    "foreign_strengths": _strengths,
    "faded_strengths": _strengths,
    "faint_strengths": _strengths,
    "noise_norm": partial(number, least=0, most=_LARGEST_NORM),
    "patch_noise_norm": partial(number, least=0, most=_LARGEST_NORM),
    "feature_noise": partial(number, least=0, most=_LARGEST_NORM),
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
    "gate": flag,
    "push_lr": _above_zero,
    "distill_steps": partial(whole, least=0, most=_MOST_STEPS),
    "self_distill_steps": partial(whole, least=0, most=_MOST_STEPS),
    "extra_distill_steps": partial(whole, least=0, most=_MOST_STEPS),
    "extra_self_distill_steps": partial(whole, least=0, most=_MOST_STEPS),
    "data_seeds": partial(whole, most=10**4),
    "members": partial(whole, least=2, most=_MOST_MODELS),
    "students": partial(whole, most=_MOST_MODELS),
    "pairs": partial(whole, most=_MOST_MODELS),
    "single_view_tests": partial(whole, most=_MOST_TESTS),
    "multi_view_tests": partial(whole, most=_MOST_TESTS),
}
