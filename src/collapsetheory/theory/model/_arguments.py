"""Checks of a problem's sizes and decays."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import TypeVar

import numpy as np

from collapsetheory._core.checks import number, positive, shown, whole
from collapsetheory._core.errors import InputError

MAX_L = 10**5
MAX_K = 10**9
MAX_N = 10**12  # samples in one class
LEAST_DECAY, MOST_DECAY = 1e-100, 1e100

Checked = TypeVar("Checked", int, float)


def check_decay(name: str, value: object) -> float:
    """Return a decay as a float, if it is in the range that the closed forms support."""
    return number(name, positive(name, value), LEAST_DECAY, MOST_DECAY)


def check_decay_or_zero(name: str, value: object) -> float:
    """Return a problem's decay as a float, if it is in that range or zero."""
    if isinstance(value, Real) and not isinstance(value, bool) and value == 0:
        return 0.0
    try:
        return check_decay(name, value)
    except InputError:
        raise InputError(
            f"{name} must be 0 or a finite number from {LEAST_DECAY:g} to {MOST_DECAY:g}, "
            f"got {shown(value)}"
        ) from None


def check_class_size(name: str, value: object) -> int:
    """Return the number of samples in a class as an int."""
    return whole(name, value, most=MAX_N)


def one_or_each(
    name: str, value: object, count: int, unit: str, check: Callable[[str, object], Checked]
) -> Checked | tuple[Checked, ...]:
    """Check an argument that is one value, or a list of one for each of `count` units."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, str | bytes) or not isinstance(value, Sequence):
        return check(name, value)
    if len(value) != count:
        raise InputError(f"{name} must list {count} values, one a {unit}, got {len(value)}")
    return tuple(check(f"{name}[{index}]", item) for index, item in enumerate(value))
