"""What is measured of one learner, and the checks of measurements that come from a file."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, TypeAlias

import numpy as np

from collapsetheory._core.arrays import BoolArray, FloatArray
from collapsetheory._core.errors import InputError
from collapsetheory.multiview._setting import Setting

Learner: TypeAlias = Literal["single", "ensemble", "distilled", "self_distilled"]
Rates: TypeAlias = Annotated[FloatArray, "data seed", "model"]


class Measurement(NamedTuple):
    """One learner's figures. Each array starts with the axes (data seeds, models).

    Attributes:
        single_view_error: On fresh single-view samples.
        multi_view_error: On fresh multi-view samples.
        train_accuracy: On the training set.
        learned_views: (data seeds, models, classes, views). An ensemble has its members' union.
    """

    single_view_error: Rates
    multi_view_error: Rates
    train_accuracy: Rates
    learned_views: Annotated[BoolArray, "data seed", "model", "class", "view"]


def joined(parts: Sequence[Measurement], axis: int) -> Measurement:
    """Join measurements of other data seeds (axis 0), or of other models (axis 1)."""
    return Measurement._make(np.concatenate(arrays, axis) for arrays in zip(*parts, strict=True))


def checked_measurement(
    name: str, arrays: Sequence[object], seeds: int, setting: Setting
) -> Measurement:
    """Return a learner's saved arrays, if all are there and they fit each other."""
    if len(arrays) != len(Measurement._fields):
        raise InputError(f"{name} must have the arrays {', '.join(Measurement._fields)}")
    *unchecked, views = arrays
    single_view, multi_view, accuracy = (checked_rates(name, each, seeds) for each in unchecked)
    if not single_view.shape == multi_view.shape == accuracy.shape:
        raise InputError(f"the rates of {name} must all be of the same models")
    shape = (*accuracy.shape, setting.classes, setting.views)
    if not isinstance(views, np.ndarray) or views.dtype != bool or views.shape != shape:
        raise InputError(f"the learned views of {name} must be booleans of the shape {shape}")
    return Measurement(single_view, multi_view, accuracy, views)


def checked_rates(name: str, rates: object, seeds: int) -> Rates:
    """Return a saved array, if it has a rate from 0 to 1 for each data seed and model."""
    if isinstance(rates, np.ndarray) and rates.dtype.kind == "f":
        has_the_shape = rates.ndim == 2 and len(rates) == seeds and rates.size > 0
        if has_the_shape and np.all((rates >= 0) & (rates <= 1)):
            return rates
    raise InputError(f"{name} must hold rates from 0 to 1, of the shape ({seeds}, models)")
