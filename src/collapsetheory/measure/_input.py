"""Arrays and tensors in, validated matrices out. Samples are rows."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from collapsetheory._core.checks import choice, whole
from collapsetheory._core.errors import InputError
from collapsetheory.measure._rounding import DOUBLE, Precision

SPATIAL = ("flatten", "pool", "positions", "first")
_EXTREME = 1e60  # fourth powers of values from 1/_EXTREME to _EXTREME fit in a float64


class UndefinedError(InputError):
    """The measure has no value on these features. The message names the layer and the cause."""


class UndefinedWarning(UserWarning):
    """Some entries of a similarity matrix have no value, and hold NaN."""


@dataclass(frozen=True)
class Layout:
    """How features with more than two axes become a matrix."""

    spatial: str | None = None
    channel_axis: int | None = None

    def __post_init__(self) -> None:
        choice("spatial", self.spatial, (*SPATIAL, None))
        if self.channel_axis is not None:
            choice("channel_axis", self.channel_axis, (1, -1))

    def with_whole_samples(self) -> "Layout":
        """Return the layout, if it keeps one row for each label."""
        choice(
            "spatial, in a measure with labels,", self.spatial, ("flatten", "pool", "first", None)
        )
        return self

    def rows(self, name: str, x: Any, mask: Any = None) -> Any:
        """Reduce an array or a tensor to two axes. `mask` is true at tokens that count."""
        if x.ndim <= 2:
            return x.reshape(len(x), -1)
        if self.spatial is None:
            raise InputError(
                f"{name} must be samples × features, got shape {tuple(x.shape)}. Set spatial to "
                "'flatten', 'pool' (mean over positions), 'positions' (each one a sample) or "
                "'first' (the first token)"
            )
        if (self.channel_axis or (-1 if x.ndim == 3 else 1)) == 1:
            if self.spatial == "flatten":  # in the order that a following Linear expects
                return x.reshape(len(x), -1)
            x = x.reshape(len(x), x.shape[1], -1).swapaxes(1, 2)
        x = x.reshape(len(x), -1, x.shape[-1])
        if mask is not None and tuple(mask.shape) != tuple(x.shape[:2]):
            mask = None
        if self.spatial == "first":
            return x[:, 0] if mask is None else x[mask & (mask.cumsum(1) == 1)]
        if self.spatial == "positions":
            return x.reshape(-1, x.shape[2]) if mask is None else x[mask]
        x = x if mask is None else x * mask[..., None]
        if self.spatial == "flatten":
            return x.reshape(len(x), -1)
        return x.mean(1) if mask is None else x.sum(1) / mask.sum(1)[:, None]


PLAIN = Layout()


def _array(name: str, value: Any) -> np.ndarray:
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(value, torch.Tensor):
        value = value.detach().cpu().to_dense()
        narrow = value.is_floating_point() and value.element_size() < 4
        return (value.float() if narrow else value).numpy(force=True)
    if np.ma.isMaskedArray(value) and np.ma.is_masked(value):
        raise InputError(f"{name} must have no masked entries; drop those samples")
    try:
        return np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{name} must be one rectangular array or tensor: {error}") from None


def precision_of(value: Any) -> Precision:
    """The precision of features that `matrix` accepts, before it widens them."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(value, torch.Tensor):
        info = torch.finfo(value.dtype) if value.is_floating_point() else None
    else:
        dtype = np.asarray(value).dtype
        info = np.finfo(dtype) if dtype.kind == "f" else None
    return (
        DOUBLE if info is None or info.bits > 32 else Precision(float(info.eps), float(info.tiny))
    )


def matrix(name: str, value: Any, layout: Layout = PLAIN) -> np.ndarray:
    """Return finite real features as samples × features, without a copy where none is needed."""
    x = _array(name, value)
    if x.dtype.kind not in "biuf":
        raise InputError(
            f"{name} must be a dense array of real numbers, got {type(value).__name__} "
            f"of dtype {x.dtype}"
        )
    if x.ndim == 0 or x.size == 0:
        raise InputError(f"{name} must have samples and features, got shape {x.shape}")
    if x.dtype != np.float32 or (x.ndim > 2 and layout.spatial == "pool"):
        x = x.astype(float, copy=False)
    largest = float(np.maximum(x.max(), -x.min()))
    if not np.isfinite(largest):
        bad = np.argwhere(~np.isfinite(x))
        raise InputError(
            f"{name} must be finite, got {x[tuple(bad[0])]} at index {bad[0].tolist()} "
            f"({len(bad):,} in all); drop those samples, or check whether training diverged"
        )
    if largest and not 1 / _EXTREME < largest < _EXTREME:
        raise InputError(
            f"the largest value of {name} must be from {1 / _EXTREME:g} to {_EXTREME:g} in size, "
            f"got {largest:g}; rescale it"
        )
    return layout.rows(name, x)


def by_name(name: str, value: Any) -> dict[str, Any]:
    """Return named layers from a mapping, a list of arrays or a single array called `name`."""
    if isinstance(value, list | tuple) and all(getattr(x, "ndim", 0) >= 2 for x in value):
        value = dict(enumerate(value))
    if not isinstance(value, Mapping):
        value = {name: value}
    if not value:
        raise InputError(f"{name} must hold at least one layer, got none")
    return {str(key): x for key, x in value.items()}


def matrices(name: str, value: Any, layout: Layout) -> dict[str, np.ndarray]:
    """Return the layers of `by_name` as matrices."""
    return {key: matrix(layer_name(key), x, layout) for key, x in by_name(name, value).items()}


def layer_name(key: Any) -> str:
    """How messages refer to a layer."""
    return f"layer {str(key)!r}"


def same_samples(counts: Mapping[str, int], least: int = 1) -> None:
    """Raise unless the named inputs all have one number of samples, `least` or more."""
    first, n = next(iter(counts.items()))
    for name, count in counts.items():
        if count != n:
            raise InputError(
                f"{first} and {name} must have the same samples, in rows, got {n:,} and "
                f"{count:,}; transpose an array that has its samples in columns"
            )
    whole("the number of samples", n, least)


def label_vector(labels: Any) -> np.ndarray:
    """Return one whole number or string for each sample."""
    y = _array("labels", labels)
    if y.dtype.kind == "T" or (y.dtype.kind == "U" and not isinstance(labels, np.ndarray)):
        y = np.asarray(labels, dtype=object)  # numpy turns whatever is among strings into one
    y = y[:, 0] if y.ndim == 2 and y.shape[1] == 1 else y
    if y.ndim != 1:
        raise InputError(
            f"labels must be one class for each sample, got shape {y.shape}; "
            "for one-hot labels, pass labels.argmax(1)"
        )
    if y.dtype.hasobject and len({isinstance(label, str) for label in y}) == 1:
        y = _array("labels", y.tolist())
    if y.dtype.kind == "f":
        bad = ~(np.abs(y) < np.float64(2**53)) | (y != np.round(y))
        if bad.any():
            raise InputError(
                f"labels must be whole numbers or strings, got {y[bad][0]} at index {bad.argmax()}"
            )
        return y.astype(int)
    if y.ndim != 1 or y.dtype.kind not in "biuUS":
        raise InputError(
            f"labels must be all whole numbers or all strings, none missing, got dtype {y.dtype}"
        )
    if y.dtype.kind in "US" and (bad := y == np.array("nan", y.dtype.kind)).any():
        raise InputError(
            f"labels must have none missing, got 'nan' at index {bad.argmax()}; "
            "drop those samples, or rename the class if it is one"
        )
    return y


def centred(X: np.ndarray) -> np.ndarray:
    """Return X less its mean row, in float64. A constant column becomes exactly zero."""
    Z = X.astype(float, order="C")
    mean = np.ones(len(Z)) @ Z / len(Z)
    suspect = np.flatnonzero(np.abs(mean - Z[0]) <= 1e-6 * np.abs(mean))  # of rounding in the sum
    mean[suspect] = Z[0, suspect] + np.mean(Z[:, suspect] - Z[0, suspect], axis=0)
    Z -= mean
    return Z


def spans(count: int, step: int) -> list[slice]:
    """Cut range(count) into nearly equal slices of at most `step`."""
    pieces = -(-count // max(step, 1))
    return [slice(count * i // pieces, count * (i + 1) // pieces) for i in range(pieces)]
