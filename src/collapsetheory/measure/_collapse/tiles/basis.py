"""A second pass in the span of the centred means, outside which no measure of samples looks.

With few classes, one product brings the samples there, and all further work is small.
"""

from typing import Annotated, TypeAlias

import numpy as np

from collapsetheory.measure._collapse.classes import ClassStatistics
from collapsetheory.measure._collapse.gathering.place import Placed
from collapsetheory.measure._collapse.layer import MeasuredLayer
from collapsetheory.measure._collapse.tiles.nearest import ClassOfEach, FullSearch

Steps: TypeAlias = Annotated[Placed, "sample", "axis"]  # μ_c − x in the basis, for x in class c

_FEATURES_FOR_A_CLASS = 4  # with fewer, the triangular and the float32 products are quicker


class MeanBasis:
    """The `axes` of `ClassStatistics.span`, in the layer's place."""

    def __init__(self, layer: MeasuredLayer) -> None:
        self._place = place = layer.classes.place
        span = layer.classes.span
        means = layer.classes.centred_means() @ span.axes
        self.axes: Annotated[Placed, "feature", "axis"] = place.put(span.axes)
        self._means = place.put(means)
        self._spreads = place.put(span.leading(layer.settings.tolerance).spreads)
        self._search = FullSearch(place, np.zeros(len(span.spreads)), means)

    def whitened_squares(self, steps: Steps) -> Annotated[Placed, "sample"]:
        """Their squared lengths in the metric Σ_B⁺ / K, which is diagonal here."""
        whitened = steps[:, : len(self._spreads)] / self._spreads
        squares: Placed = self._place.xp.linalg.vecdot(whitened, whitened)
        return squares

    def nearest(self, own_class: ClassOfEach, steps: Steps) -> ClassOfEach:
        """Each sample's nearest class."""
        samples = self._means[own_class]
        samples -= steps
        return self._search.among(samples)


def has_few_classes(classes: ClassStatistics) -> bool:
    """Whether the means span a small part of the layer's space."""
    return classes.width >= _FEATURES_FOR_A_CLASS * classes.K


def mean_basis(layer: MeasuredLayer) -> MeanBasis | None:
    """None if there are many classes, or if the span leaves out a direction as rounding."""
    classes = layer.classes
    if has_few_classes(classes) and len(classes.span.spreads) == classes.K - 1:
        return MeanBasis(layer)
    return None
