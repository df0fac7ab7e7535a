"""A user's features and labels, in the order in which a problem has its samples."""

from typing import Annotated, NamedTuple

import numpy as np

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import as_array, as_floats, largest_size
from collapsetheory.solvers.heads._layers import Network

_MOST_CLASSES_LISTED = 8


class Samples(NamedTuple):
    """The samples that count, by class.

    Attributes:
        features: As the head takes them, in float64.
        class_sizes: How many each class has.
        order: The row of the user's H from which each came.
        ignored: How many others there were.
    """

    features: Annotated[FloatArray, "sample", "..."]
    class_sizes: Annotated[IntArray, "class"]
    order: Annotated[IntArray, "sample"]
    ignored: int


def sorted_samples(H: object, labels: object, network: Network, ignored: int | None) -> Samples:
    """Sort the samples whose label is not `ignored`, to one order whatever order they came in."""
    K = len(network.layers[-1].weight)
    features = _features(H, network)
    classes = _classes(labels, len(features), K)
    kept = np.flatnonzero(classes != ignored)
    sizes = _class_sizes(classes[kept], K)

    rows = np.ascontiguousarray(features.reshape(len(features), -1)[kept])
    as_bytes = rows.view(np.dtype((np.void, rows[0].nbytes))).ravel()  # one sort key a row
    by_features = kept[np.argsort(as_bytes, kind="stable")]
    order = by_features[np.argsort(classes[by_features], kind="stable")]
    return Samples(
        features[order].astype(float, copy=False), sizes, order, len(classes) - len(kept)
    )


def _features(H: object, network: Network) -> FloatArray:
    features = as_floats("H", H)
    first = network.layers[0]
    width = first.weight.shape[-1]
    is_matrix = features.ndim == 2 or (features.ndim > 2 and network.flattens_input)
    if not is_matrix or features[0].size != width:
        advice = "; transpose it" if features.ndim == 2 and len(features) == width else ""
        raise InputError(
            f"H must have a row for each sample, of the {width} features that {first.place} "
            f"takes, got shape {features.shape}{advice}"
        )
    largest_size("H", features)
    return features


def _classes(labels: object, count: int, K: int) -> Annotated[FloatArray, "sample"]:
    """Return a number for each sample, from numbers or from one-hot targets."""
    array = as_array("labels", labels)
    if array.dtype.kind not in "biuf":
        raise InputError(
            f"labels must be the numbers of the head's outputs, got dtype {array.dtype}"
        )
    if array.shape == (count, K) and K > 1:
        classes: IntArray = array.argmax(axis=1)
        if np.count_nonzero(array) != count or np.any(array[np.arange(count), classes] != 1):
            raise InputError(
                "labels must be class numbers or one-hot targets, got other targets, which the "
                "theory cannot state. Give label smoothing to nn.CrossEntropyLoss"
            )
        return classes.astype(float)
    if array.shape not in ((count,), (count, 1)):
        raise InputError(
            f"labels must have one class for each of the {count:,} rows of H, "
            f"got shape {array.shape}"
        )
    return array.ravel().astype(float)


def _class_sizes(classes: FloatArray, K: int) -> Annotated[IntArray, "class"]:
    has_output = np.isin(classes, np.arange(K))
    if not has_output.all():
        raise InputError(
            f"labels must be whole numbers from 0 to {K - 1}, one for each output of the head, "
            f"got {classes[has_output.argmin()]:g}"
        )
    sizes = np.bincount(classes.astype(int), minlength=K)
    empty = np.flatnonzero(sizes == 0).tolist()
    if empty:
        shown = ", ".join(map(str, empty[:_MOST_CLASSES_LISTED]))
        more = len(empty) - _MOST_CLASSES_LISTED
        raise InputError(
            f"each of the head's {K} classes must have samples, got none of class {shown}"
            f"{f' and {more:,} more' if more > 0 else ''}; pass the whole training set"
        )
    return sizes
