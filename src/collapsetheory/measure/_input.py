"""Arrays and tensors in, validated matrices out. Samples are rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from collapsetheory._core.checks import choice, whole
from collapsetheory._core.errors import InputError
from collapsetheory._core.ranks import CHANNEL_AXES, SPATIAL_CHOICES, as_rows, by_position
from collapsetheory._core.rounding import Precision, as_floats, largest_size, precision_in
from collapsetheory._core.rounding import as_array as _array
from collapsetheory._core.rounding import precision_of as precision_of

_EXTREME = 1e60  # fourth powers of values from 1/_EXTREME to _EXTREME fit in a float64


class UndefinedError(InputError):
    """The measure has no value on these features. The message names the layer and the cause."""


class UndefinedWarning(UserWarning):
    """Some entries of a similarity matrix have no value, and hold NaN."""


@dataclass(frozen=True)
class Layout:
    """How features with more than two axes become a matrix.

    Attributes:
        spatial: What is done with a sample's positions.
        channel_axis: Where the features are: 1, -1, or one of those for each name or pattern of
            layers. A layer without one is judged by its shape, and refused if that leaves doubt.
    """

    spatial: Any = None
    channel_axis: int | Mapping[str, int] | None = None

    def __post_init__(self) -> None:
        choice("spatial", self.spatial, SPATIAL_CHOICES)
        if isinstance(self.channel_axis, Mapping):
            for pattern, axis in self.channel_axis.items():
                choice(f"channel_axis[{pattern!r}]", axis, CHANNEL_AXES)
        else:
            choice("channel_axis", self.channel_axis, CHANNEL_AXES)

    def with_whole_samples(self) -> "Layout":
        """Return the layout, if it keeps one row for each label."""
        choice(
            "spatial, in a measure with labels,", self.spatial, ("flatten", "pool", "first", None)
        )
        return self

    def axis_of(self, layer: str) -> int | None:
        """The axis given for a layer: under its own name, or else under the first pattern to fit.

        A `*` stands for any text, dots included. "relu" also covers its later call "relu#2".
        """
        if not isinstance(self.channel_axis, Mapping):
            return self.channel_axis
        axes = {str(pattern): axis for pattern, axis in self.channel_axis.items()}
        if layer in axes:
            return axes[layer]
        return next((axis for pattern, axis in axes.items() if _covers(pattern, layer)), None)

    def of_layer(self, layer: str) -> "Layout":
        """The layout of one layer, which has at most one axis."""
        return Layout(self.spatial, self.axis_of(layer))

    def check_patterns(self, layers: Iterable[str]) -> None:
        """Raise if an axis is given for none of these layers: that is most likely a typo."""
        if isinstance(self.channel_axis, Mapping):
            names = list(layers)
            for pattern in self.channel_axis:
                if not any(_covers(str(pattern), name) for name in names):
                    raise InputError(
                        f"channel_axis must name layers that are measured, got {pattern!r}; "
                        f"the layers are {', '.join(map(repr, names))}"
                    )

    def rows(self, name: str, x: Any, mask: Any = None) -> Any:
        """Reduce one layer's array or tensor to two axes. `mask` is true at tokens that count."""
        axis = self.axis_of(name)
        if mask is None or x.ndim <= 2 or (self.spatial == "flatten" and axis == 1):
            return as_rows(name, x, self.spatial, axis)
        x = by_position(name, x, axis)
        if tuple(mask.shape) != tuple(x.shape[:2]):
            return as_rows(name, x, self.spatial, -1)
        if self.spatial == "first":
            return x[mask & (mask.cumsum(1) == 1)]
        if self.spatial == "positions":
            return x[mask]
        x = x * mask[..., None]
        if self.spatial == "flatten":
            return x.reshape(len(x), -1)
        return x.sum(1) / mask.sum(1)[:, None]


def _covers(pattern: str, layer: str) -> bool:
    module = layer.partition("#")[0]
    return pattern in (layer, module) or fnmatchcase(layer, pattern) or fnmatchcase(module, pattern)


PLAIN = Layout()


def precision_shown(name: str, value: Any) -> Precision:
    """The precision of features that `matrix` accepts, by their type and by their values."""
    return precision_of(value).joined(precision_in(as_floats(name, value)))


def matrix(name: str, value: Any, layout: Layout = PLAIN) -> np.ndarray:
    """Return finite real features as samples × features, without a copy where none is needed."""
    x = as_floats(name, value)
    if x.ndim > 2 and layout.spatial == "pool":
        x = x.astype(float, copy=False)
    largest = largest_size(name, x)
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
    return {
        key: matrix(layer_name(key), x, layout.of_layer(key))
        for key, x in by_name(name, value).items()
    }


def layer_name(key: Any) -> str:
    """How messages refer to a layer."""
    return f"layer {str(key)!r}"


def same_samples(counts: Mapping[str, int], least: int = 1) -> None:
    """Raise unless the named inputs all have one number of samples, `least` or more."""
    first, n = next(iter(counts.items()))
    for name, count in counts.items():
        if count != n:
            raise InputError(
                f"{first} and {name} must have the same samples, in rows, got {n:,} and {count:,}"
            )
    whole("the number of samples", n, least)


def _label_advice(labels: np.ndarray) -> str:
    if labels.ndim < 2:
        return ""
    advice = (
        ". If each token or pixel has a label, make each one a sample: pass labels.reshape(-1), "
        "and the features with one row for each of those, in the same order"
    )
    if labels.ndim == 2 and np.isin(labels, (0, 1)).all() and np.all(labels.sum(axis=1) == 1):
        advice += ". If the columns are classes (one-hot), pass labels.argmax(1)"
    return advice


IGNORED_LABEL = -100


def counted(labels: np.ndarray) -> np.ndarray:
    """Which samples have a class."""
    if labels.dtype.kind in "US":
        return ~np.isin(labels, np.array(["-100", "-100.0"], labels.dtype.kind))
    return labels != IGNORED_LABEL


def classes_of(labels: Any) -> np.ndarray:
    """The sorted classes."""
    labels = label_vector(labels)
    return np.unique(labels[counted(labels)])


def labelled_rows(
    name: str, value: Any, labels: np.ndarray, layout: Layout
) -> tuple[np.ndarray, Precision]:
    """The rows that have a class."""
    x, kept = as_floats(name, value), counted(labels)
    same_samples({name: len(x), "labels": len(labels)})
    if not kept.any():
        raise InputError("labels must have at least two classes, got none but -100")
    x = x if kept.all() else x[kept]
    return matrix(name, x, layout), precision_of(value).joined(precision_in(x))


def label_vector(labels: Any) -> np.ndarray:
    """Return one whole number or string for each sample."""
    y = _array("labels", labels)
    if y.dtype.kind == "T" or (y.dtype.kind == "U" and not isinstance(labels, np.ndarray)):
        y = np.asarray(labels, dtype=object)  # numpy turns whatever is among strings into one
    y = y[:, 0] if y.ndim == 2 and y.shape[1] == 1 else y
    if y.ndim != 1:
        raise InputError(
            f"labels must be one class for each sample, got shape {y.shape}{_label_advice(y)}"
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
