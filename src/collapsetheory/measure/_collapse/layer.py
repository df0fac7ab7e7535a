"""What a collapse measure sees of a layer after the first pass."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import TypeVar

from collapsetheory._core.checks import number, positive
from collapsetheory._core.ranks import RANK_TOLERANCE, rank_of
from collapsetheory.measure._collapse.classes import ClassStatistics, ClassValues
from collapsetheory.measure._collapse.classifier import Outputs, Weight
from collapsetheory.measure._collapse.known import Closest, KnownSolutions
from collapsetheory.measure._collapse.tiles.grams import Grams
from collapsetheory.theory import DUFM

Given = TypeVar("Given")


class Need(Enum):
    """What a measure may need beyond the features and the labels. Without it, it is left out."""

    WEIGHT = "a weight matrix that reads the layer"
    CLASSIFIER = "the classifier, reading the layer"
    PREDICTIONS = "the network's predictions"
    PROBLEM = "a problem whose solutions are known"
    OUTSIDE = "features of data from outside the classes"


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
        weight: A weight matrix that reads the layer, where the classifier does not.
        classifier: The classifier's whole weight matrix, if it reads the layer.
        outputs: The network's output for each class, if it has a classifier or predictions.
    """

    weight: Weight | None = None
    classifier: Weight | None = None
    outputs: Outputs | None = None


@dataclass(frozen=True, eq=False)
class MeasuredLayer:
    """A layer after the first pass over the data."""

    classes: ClassStatistics
    settings: CollapseSettings = CollapseSettings()
    readers: LayerReaders = LayerReaders()

    def offers(self, need: Need) -> bool:
        """Whether a measure with this need can be taken here."""
        offered = {
            Need.WEIGHT: self.readers.weight is not None or self.readers.classifier is not None,
            Need.CLASSIFIER: self.readers.classifier is not None,
            Need.PREDICTIONS: self.readers.outputs is not None,
            Need.OUTSIDE: self.classes.outside is not None,
            Need.PROBLEM: self.settings.known is not None,
        }
        return offered[need]

    @cached_property
    def grams(self) -> Grams:
        """The Gram matrices of the means, which several measures share."""
        return Grams(self.classes, self.settings.tolerance)

    @cached_property
    def spectrum(self) -> ClassValues:
        """The K singular values of the uncentred means, with zeros for those that are rounding."""
        return self.grams.spectrum()

    def nonzero_spectrum(self) -> ClassValues:
        """The `spectrum`. It is undefined if the means all vanish."""
        self.classes.check_nonzero()
        return self.spectrum

    @property
    def rank(self) -> int:
        """How many singular values of the uncentred means are above the tolerance."""
        return int(rank_of(self.spectrum, self.settings.tolerance))

    @property
    def weight(self) -> Weight:
        """A weight matrix that reads the layer, for a measure with `Need.WEIGHT`.

        A classifier's rows for absent classes have no mean to be compared with, and are left out.
        """
        if self.readers.classifier is not None:
            return self.classifier
        return declared(self.readers.weight, Need.WEIGHT)

    @property
    def classifier(self) -> Weight:
        """The classifier's row for each class, for a measure with `Need.CLASSIFIER`.

        They may be in float32, and are gathered anew each time.
        """
        weight = declared(self.readers.classifier, Need.CLASSIFIER)
        return weight[declared(self.readers.outputs, Need.CLASSIFIER)]

    @property
    def outside(self) -> ClassStatistics:
        """The outside data as one class, for a measure with `Need.OUTSIDE`."""
        return declared(self.classes.outside, Need.OUTSIDE)

    @cached_property
    def closest(self) -> Closest:
        """The nearest known solution, for a measure with `Need.PROBLEM`."""
        return declared(self.settings.known, Need.PROBLEM).closest(self.classes.nonzero_means())


def declared(value: Given | None, need: Need) -> Given:
    """Return what a measure asks for. It is there if the measure lists the need."""
    if value is None:
        raise LookupError(f"a measure that uses {need.value} must list {need} among its needs")
    return value
