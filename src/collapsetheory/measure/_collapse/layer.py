"""All that a collapse measure sees: a layer after the first pass, and its samples in the second."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Annotated, TypeVar

import numpy as np

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory._core.checks import number, positive
from collapsetheory._core.ranks import RANK_TOLERANCE, rank_of
from collapsetheory.measure._collapse.classes import ClassStatistics
from collapsetheory.measure._collapse.classifier import Predictions, Weight
from collapsetheory.measure._collapse.known import Closest, KnownSolutions
from collapsetheory.measure._input import FeatureMatrix
from collapsetheory.theory import DUFM

Given = TypeVar("Given")


class Need(Enum):
    """What a measure may need beyond the features and the labels. Without it, it is left out."""

    WEIGHT = "a weight matrix that reads the layer"
    CLASSIFIER = "the classifier, reading the layer"
    PREDICTIONS = "the network's predictions"
    PROBLEM = "a problem whose solutions are known"


@dataclass(frozen=True)
class CollapseSettings:
    """The user's choices for every layer.

    Attributes:
        p: The exponent of the Schatten norm.
        tolerance: A singular value counts if it is above this share of the largest.
        known: The solutions to compare with, if a problem was given.
    """

    p: float = 1.0
    tolerance: float = RANK_TOLERANCE
    known: KnownSolutions | None = None

    @classmethod
    def checked(
        cls, p: float = 1.0, tolerance: float = RANK_TOLERANCE, problem: DUFM | None = None
    ) -> "CollapseSettings":
        """Validate a user's arguments, before any features are read."""
        return cls(
            p=positive("p", p),
            tolerance=number("tolerance", tolerance, 0, 1),
            known=None if problem is None else KnownSolutions(problem),
        )


@dataclass(frozen=True)
class LayerReaders:
    """What is known of the network after a layer.

    Attributes:
        weight: A weight matrix that reads the layer.
        classifier: The classifier's row for each class, if it reads the layer.
        predicts: Whether the network's predictions come with the second pass.
    """

    weight: Weight | None = None
    classifier: Weight | None = None
    predicts: bool = False


@dataclass(frozen=True, eq=False)
class MeasuredLayer:
    """A layer after the first pass over the data."""

    classes: ClassStatistics
    settings: CollapseSettings = CollapseSettings()
    readers: LayerReaders = LayerReaders()

    def offers(self, need: Need) -> bool:
        """Whether a measure with this need can be taken here."""
        offered = {
            Need.WEIGHT: self.readers.weight is not None,
            Need.CLASSIFIER: self.readers.classifier is not None,
            Need.PREDICTIONS: self.readers.predicts,
            Need.PROBLEM: self.settings.known is not None,
        }
        return offered[need]

    @property
    def rank(self) -> int:
        """How many singular values of the uncentred means are above the tolerance."""
        return int(rank_of(self.classes.spectrum, self.settings.tolerance))

    @property
    def weight(self) -> Weight:
        """A weight matrix that reads the layer, for a measure with `Need.WEIGHT`."""
        return _declared(self.readers.weight, Need.WEIGHT)

    @property
    def classifier(self) -> Weight:
        """The classifier's row for each class, for a measure with `Need.CLASSIFIER`."""
        return _declared(self.readers.classifier, Need.CLASSIFIER)

    @cached_property
    def closest(self) -> Closest:
        """The nearest known solution, for a measure with `Need.PROBLEM`."""
        return _declared(self.settings.known, Need.PROBLEM).closest(self.classes.nonzero_means())


class SampleBlock:
    """Some samples of the second pass. What several measures use is computed once, when asked for.

    Attributes:
        layer: The layer that they belong to.
        features: The samples, in float64. They are valid only during the call that gets them.
        own_class: Each one's class, as an index of the class means.
    """

    def __init__(
        self,
        layer: MeasuredLayer,
        features: FeatureMatrix,
        own_class: Annotated[IntArray, "sample"],
        predictions: Predictions | None,
    ) -> None:
        self.layer = layer
        self.features = features
        self.own_class = own_class
        self._predictions = predictions

    @property
    def predicted_class(self) -> Predictions:
        """The network's predictions, for a measure with `Need.PREDICTIONS`."""
        return _declared(self._predictions, Need.PREDICTIONS)

    @cached_property
    def coordinates(self) -> Annotated[FloatArray, "sample", "axis"]:
        """The samples less the global mean, projected on the span of the centred means."""
        span = self.layer.classes.span
        coordinates = self.features @ span.axes
        coordinates -= span.origin
        return coordinates

    @cached_property
    def nearest_class(self) -> Annotated[IntArray, "sample"]:
        """The class with the nearest mean. What lies outside the span is as far from every one."""
        centres = self.layer.classes.span.centres
        closeness = self.coordinates @ centres.T
        closeness -= np.vecdot(centres, centres) / 2
        nearest: IntArray = np.argmax(closeness, axis=1)
        return nearest


def _declared(value: Given | None, need: Need) -> Given:
    if value is None:
        raise LookupError(f"a measure that uses {need.value} must list {need} among its needs")
    return value
