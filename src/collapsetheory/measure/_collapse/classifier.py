"""A linear classifier, and which of its outputs belongs to which class."""

from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import as_floats
from collapsetheory.measure._collapse.classes import ClassStatistics
from collapsetheory.measure._input import FeatureMatrix, LabelVector, matrix
from collapsetheory.measure._spans import spans, tile_rows

Weight: TypeAlias = Annotated[FloatArray, "output", "feature"]
Outputs: TypeAlias = list[int]  # the output that belongs to each class
# Each sample's predicted class, as an index of the classes present, or ABSENT.
Predictions: TypeAlias = Annotated[IntArray, "sample"]

ABSENT = -1  # the prediction of a class that no sample has
_MOST_DIGITS = 18  # of a label that can be a row number
_CLASSES_SHOWN = 6


class LinearClassifier(NamedTuple):
    """The map Wx + b. It may have outputs for classes that no sample has."""

    weight: Weight
    bias: Annotated[FloatArray, "output"]
    outputs: Outputs

    @property
    def class_rows(self) -> Annotated[FloatArray, "class", "feature"]:
        """The weight's rows for the classes present, in their order."""
        return self.weight[self.outputs]

    def predict(self, rows: FeatureMatrix) -> Predictions:
        """Classify samples a few at a time, so that their logits are never all held."""
        winners = [
            np.argmax(rows[span] @ self.weight.T + self.bias, axis=1)
            for span in spans(len(rows), tile_rows(max(self.weight.shape)))
        ]
        class_of_output = np.full(len(self.weight), ABSENT)
        class_of_output[self.outputs] = np.arange(len(self.outputs))
        return np.take(class_of_output, np.concatenate(winners))


def outputs_of(classes: LabelVector, output_count: int) -> Outputs | None:
    """Each class's output, if the labels are distinct row numbers or their digits."""
    labels = classes.tolist()
    if classes.dtype.kind in "US" and not all(map(_is_digits, labels)):
        return None
    outputs = [int(label) for label in labels]
    if len(set(outputs)) < len(outputs) or min(outputs) < 0 or max(outputs) >= output_count:
        return None
    return outputs


def read_weight(weight: object, classes: ClassStatistics) -> Weight:
    """Validate a user's weight matrix that reads a layer."""
    floats = as_floats("weight", weight)
    if floats.ndim > 2 or floats.size != len(floats) * classes.width:
        raise InputError(
            f"weight must have {classes.width} columns, as {classes.name} has, and a row for each "
            f"output, got shape {floats.shape}"
        )
    return matrix("weight", floats).astype(float, copy=False)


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
    return LinearClassifier(W, offsets, outputs)


def _is_digits(label: str | bytes) -> bool:
    return label.isascii() and label.isdigit() and len(label) <= _MOST_DIGITS


def _listed(classes: LabelVector) -> str:
    names = [repr(label) for label in classes.tolist()]
    if len(names) > _CLASSES_SHOWN:
        names = [*names[:3], "...", *names[-2:]]
    return ", ".join(names)
