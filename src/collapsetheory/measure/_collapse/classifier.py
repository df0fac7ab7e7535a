"""A linear classifier, and which of its outputs belongs to which class."""

from functools import cached_property
from typing import Annotated, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import as_floats
from collapsetheory.measure._collapse.classes import ClassStatistics
from collapsetheory.measure._collapse.gathering.class_index import is_digits
from collapsetheory.measure._collapse.gathering.place import Place, Placed
from collapsetheory.measure._input import LabelVector, matrix
from collapsetheory.measure._spans import spans

Weight: TypeAlias = Annotated[FloatArray, "output", "feature"]  # in float32 if it came so
Outputs: TypeAlias = list[int]  # the output that belongs to each class
Predictions: TypeAlias = Annotated[IntArray, "sample"]  # the output with the highest score

_CLASSES_SHOWN = 6
_WIDENED_OUTPUTS = 1024  # rows of the weight that are held in float64 at a time


class LinearClassifier:
    """The map Wx + b, in the place of the layer that it reads.

    Attributes:
        weight: W on the host. It may have outputs for classes that no sample has.
        outputs: The output of each of the layer's classes.
    """

    def __init__(self, weight: Weight, bias: FloatArray, outputs: Outputs, place: Place) -> None:
        self.weight = weight
        self.outputs = outputs
        self._bias = bias
        self._place = place

    @np.errstate(all="ignore")  # a sample without a class may hold anything
    def predict(self, rows: Annotated[Placed, "sample", "feature"]) -> Predictions:
        """Classify one or more samples in float64, a tile of their scores at a time."""
        place, xp = self._place, self._place.xp
        rows = place.put(rows)
        weight, bias = self._placed
        best_scores, winners = [], []
        for tile in spans(len(weight), _WIDENED_OUTPUTS):
            W = place.wide(weight[tile])
            for span in spans(len(rows), place.block_rows(max(W.shape))):
                scores = place.wide(rows[span]) @ W.T + bias[tile]
                best_scores.append(xp.amax(scores, 1))
                winners.append(tile.start + scores.argmax(1))
        by_tile = (-1, len(rows))
        best_tiles = place.fetch(xp.concat(best_scores)).reshape(by_tile).argmax(axis=0)
        outputs = place.fetch(xp.concat(winners)).reshape(by_tile)
        predictions: Predictions = outputs[best_tiles, np.arange(len(rows))]
        return predictions

    @cached_property
    def _placed(self) -> tuple[Placed, Placed]:
        return self._place.put(self.weight), self._place.put(self._bias)


def outputs_of(classes: LabelVector, output_count: int) -> Outputs | None:
    """Each class's output, if the labels are distinct row numbers or their digits."""
    labels = classes.tolist()
    if classes.dtype.kind in "US" and not all(map(is_digits, labels)):
        return None
    outputs = [int(label) for label in labels]
    if len(set(outputs)) < len(outputs) or not all(0 <= each < output_count for each in outputs):
        return None
    return outputs


def read_weight(weight: object, classes: ClassStatistics) -> Weight:
    """Validate a user's weight matrix that reads a layer."""
    floats = as_floats("weight", weight)
    if floats.ndim > 2 and set(floats.shape[2:]) == {1}:  # of a 1 × 1 convolution
        floats = floats.reshape(floats.shape[:2])
    if floats.ndim > 2 or floats.size != len(floats) * classes.width:
        raise InputError(
            f"weight must have {classes.width} columns, as {classes.name} has, and a row for each "
            f"output, got shape {floats.shape}"
        )
    return matrix("weight", floats)


def read_classifier(weight: object, bias: object, classes: ClassStatistics) -> LinearClassifier:
    """Validate a user's classifier against the layer that it reads. The bias may be None."""
    W = read_weight(weight, classes)
    if len(W) < classes.K:
        raise InputError(
            f"weight must have a row for each of the {classes.K} classes, got shape {W.shape}"
        )
    offsets = np.zeros(len(W)) if bias is None else matrix("bias", bias).ravel()
    if len(offsets) != len(W):
        raise InputError(f"bias must have {len(W)} values, one for each output, got {len(offsets)}")
    outputs = outputs_of(classes.labels, len(W))
    if outputs is None:
        raise InputError(
            f"with a weight matrix, each label must be its class's row number, from 0 to "
            f"{len(W) - 1}, got {_listed(classes.labels)}; replace the labels with the numbers "
            "that the classifier was trained on, or leave the weight out"
        )
    return LinearClassifier(W, offsets, outputs, classes.place)


def _listed(classes: LabelVector) -> str:
    names = [repr(label) for label in classes.tolist()]
    if len(names) > _CLASSES_SHOWN:
        names = [*names[:3], "...", *names[-2:]]
    return ", ".join(names)
