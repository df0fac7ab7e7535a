"""Reading features: one layer as a matrix, or several by name."""

from collections.abc import Mapping, Sequence
from typing import Annotated, NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from collapsetheory._core.arrays import BoolArray, FloatArray
from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import (
    Precision,
    as_floats,
    largest_size,
    precision_in,
    precision_of,
    precision_of_pooled,
)
from collapsetheory._core.spatial import as_rows
from collapsetheory.measure._input.layout import Layout

# Float32 if the features came so, and otherwise float64. Measures widen a block at a time.
FeatureMatrix: TypeAlias = Annotated[FloatArray, "sample", "feature"]
Layers: TypeAlias = Mapping[str, ArrayLike] | Sequence[ArrayLike] | ArrayLike

_EXTREME = 1e60  # fourth powers of values from 1/_EXTREME to _EXTREME fit in a float64
_PLAIN = Layout()


class LayerFeatures(NamedTuple):
    """One layer's features on some samples.

    Attributes:
        name: How messages refer to the layer.
        rows: The features.
        precision: How finely they were stored, before any pooling.
    """

    name: str
    rows: FeatureMatrix
    precision: Precision

    @property
    def width(self) -> int:
        """The number of features."""
        return int(self.rows.shape[1])


def matrix(name: str, value: object, layout: Layout = _PLAIN) -> FeatureMatrix:
    """Return finite real features as samples × features, without a copy where none is needed."""
    floats = as_floats(name, value)
    check_size(name, largest_size(name, floats))
    if floats.ndim > 2 and layout.spatial == "pool":
        floats = floats.astype(float, copy=False)
    return as_rows(name, floats, layout.spatial, layout.axis_of(name))


def check_size(name: str, largest: float) -> None:
    """Raise if the measures would overflow or underflow on values of this largest size."""
    if largest > 0 and not 1 / _EXTREME < largest < _EXTREME:
        raise InputError(
            f"the largest value of {name} must be from {1 / _EXTREME:g} to {_EXTREME:g} in size, "
            f"got {largest:g}; rescale it"
        )


def read_features(
    name: str, value: object, layout: Layout, kept: Annotated[BoolArray, "sample"] | None = None
) -> LayerFeatures:
    """Read a user's array or tensor. Samples that are not `kept` may hold anything, even NaN."""
    floats = as_floats(name, value)
    if kept is not None:
        same_samples({name: floats.shape, "labels": kept.shape})
        if not kept.all():
            floats = floats[kept]
    rows = matrix(name, floats, layout)
    precision = precision_of(value).joined(precision_in(floats))
    if floats.ndim > 2 and layout.spatial == "pool":
        precision = precision_of_pooled(precision, floats[0])
    return LayerFeatures(name, rows, precision)


def named_layers(name: str, value: Layers) -> dict[str, object]:
    """Return layers by name, from a mapping, a list of arrays or one array called `name`."""
    layers: dict[str, object]
    if isinstance(value, Mapping):
        layers = {str(key): layer for key, layer in value.items()}
        if len(layers) < len(value):
            raise InputError(f"{name} must have names that differ as text, got {list(value)}")
    elif isinstance(value, list | tuple) and all(getattr(item, "ndim", 0) >= 2 for item in value):
        layers = {str(index): layer for index, layer in enumerate(value)}
    else:
        layers = {name: value}
    if not layers:
        raise InputError(f"{name} must hold at least one layer, got none")
    return layers


def layer_name(key: object) -> str:
    """How messages refer to a layer."""
    return f"layer {str(key)!r}"


def same_samples(shapes: Mapping[str, tuple[int, ...]]) -> None:
    """Raise unless the named inputs all have one number of rows."""
    first, expected = next(iter(shapes.items()))
    for name, shape in shapes.items():
        if shape[0] != expected[0]:
            message = (
                f"{first} and {name} must have the same samples, in rows, "
                f"got {expected[0]:,} and {shape[0]:,}"
            )
            if shape[1:] == expected[:1] or expected[1:] == shape[:1]:
                message += "; transpose an array that has its samples in columns"
            raise InputError(message)
