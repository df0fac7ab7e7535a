"""Checks of a problem's arguments."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Literal, TypeAlias, TypeVar

import numpy as np

from collapsetheory._core.checks import choice, flag, number, positive, shown, whole
from collapsetheory._core.errors import InputError
from collapsetheory.theory.losses import LOSSES, loss_named

Activation: TypeAlias = Literal["relu", "linear", "leaky-relu"]
ACTIVATIONS: tuple[Activation, ...] = ("relu", "linear", "leaky-relu")

# Sets of `DUFM.departures` that several theorems cover. With the first, all classes are alike and
# the network is its matrices alone. The second is all that leave the hidden layers plain, the
# targets one-hot and every factor decayed.
EVEN_VARIANTS = ("loss", "activation", "nonnegative", "width")
CLASSIC_VARIANTS = (*EVEN_VARIANTS, "bias", "n")

MAX_L = 10**5
MAX_K = 10**9
MAX_N = 10**12  # samples in one class
_LEAST_DECAY, _MOST_DECAY = 1e-100, 1e100
_LEAST_EPS, _MOST_EPS = 1e-30, 1.0  # of LayerNorm; float32 must hold the least
_FLAGS = ("bias", "nonnegative", "residual", "layer_norm", "hidden_bias")

Checked = TypeVar("Checked", int, float)


def checked_fields(given: Mapping[str, object]) -> dict[str, object]:
    """Return the numbers and flags among a `DUFM`'s fields in their plain types, or raise."""
    loss = loss_named(choice("loss", given["loss"], LOSSES))
    choice("activation", given["activation"], ACTIVATIONS)
    L = whole("L", given["L"], most=MAX_L)
    K = whole("K", given["K"], loss.least_classes, MAX_K)
    decay = _one_or_each("weight_decay", given["weight_decay"], L, "layer", _check_decay_or_zero)
    if given["feature_decay"] is None and isinstance(decay, tuple):
        raise InputError("feature_decay is required when weight_decay lists one value a layer")
    feature_decay = decay if given["feature_decay"] is None else given["feature_decay"]
    n = _one_or_each("n", given["n"], K, "class", _check_class_size)
    return {
        "L": L,
        "K": K,
        "n": n[0] if isinstance(n, tuple) and len(set(n)) == 1 else n,
        "weight_decay": decay,
        "feature_decay": _check_decay_or_zero("feature_decay", feature_decay),
        "bias_decay": number("bias_decay", given["bias_decay"], 0, _MOST_DECAY),
        "width": None if given["width"] is None else whole("width", given["width"]),
        "layer_norm_eps": number("layer_norm_eps", given["layer_norm_eps"], _LEAST_EPS, _MOST_EPS),
        "negative_slope": number("negative_slope", given["negative_slope"], 0, 1),
        "label_smoothing": number("label_smoothing", given["label_smoothing"], 0, 1),
        **{name: flag(name, given[name]) for name in _FLAGS},
    }


def check_decay(name: str, value: object) -> float:
    """Return a decay as a float, if it is in the range that the closed forms support."""
    return number(name, positive(name, value), _LEAST_DECAY, _MOST_DECAY)


def _check_decay_or_zero(name: str, value: object) -> float:
    """Return a problem's decay as a float, if it is in that range or zero."""
    if isinstance(value, Real) and not isinstance(value, bool) and value == 0:
        return 0.0
    try:
        return check_decay(name, value)
    except InputError:
        raise InputError(
            f"{name} must be 0 or a finite number from {_LEAST_DECAY:g} to {_MOST_DECAY:g}, "
            f"got {shown(value)}"
        ) from None


def _check_class_size(name: str, value: object) -> int:
    """Return the number of samples in a class as an int."""
    return whole(name, value, most=MAX_N)


def _one_or_each(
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
