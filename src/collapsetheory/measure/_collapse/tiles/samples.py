"""What a collapse measure sees of the second pass: blocks of samples, in their place."""

from functools import cached_property
from typing import Annotated, NamedTuple

from collapsetheory._core.arrays import IntArray
from collapsetheory.measure._collapse.gathering.place import Placed, PlacedFlags, PlacedIndices
from collapsetheory.measure._collapse.layer import MeasuredLayer, Need, declared
from collapsetheory.measure._collapse.tiles.basis import MeanBasis, mean_basis
from collapsetheory.measure._collapse.tiles.nearest import NearestMeans, nearest_means
from collapsetheory.measure._collapse.tiles.whitening import WhitenedLengths
from collapsetheory.measure._input import FeatureMatrix


class SharedByBlocks:
    """What all blocks of a layer use. Each part is prepared when it is first asked for."""

    def __init__(self, layer: MeasuredLayer) -> None:
        self.layer = layer

    @cached_property
    def means(self) -> Annotated[Placed, "class", "feature"]:
        return self.layer.classes.place.put(self.layer.classes.means)

    @cached_property
    def basis(self) -> MeanBasis | None:
        return mean_basis(self.layer)

    @cached_property
    def lengths(self) -> WhitenedLengths:
        return WhitenedLengths(self.layer)

    @cached_property
    def search(self) -> NearestMeans:
        return nearest_means(self.layer.classes)


class SampleClasses(NamedTuple):
    """Each sample's classes, as indices of the means. A predicted class that has none is -1."""

    own: Annotated[PlacedIndices, "sample"]
    predicted: Annotated[PlacedIndices, "sample"] | None


class SampleBlock:
    """Some samples of the second pass. What several measures use is computed once, when asked for.

    All stays on the samples' device, unless a measure asks for `features` or `own_class`.
    """

    def __init__(self, shared: SharedByBlocks, rows: Placed, classes: SampleClasses) -> None:
        self.layer = shared.layer
        self._shared = shared
        self._rows = rows
        self._classes = classes

    @cached_property
    def features(self) -> FeatureMatrix:
        """The samples, in float64 on the host. They must not be changed."""
        place = self.layer.classes.place
        return place.fetch(place.wide(self._rows))

    @cached_property
    def own_class(self) -> Annotated[IntArray, "sample"]:
        """Each sample's class, as an index of the class means, on the host."""
        return self.layer.classes.place.fetch(self._classes.own)

    @cached_property
    def whitened_squares(self) -> Annotated[Placed, "sample"]:
        """(x − μ_c)ᵀ Σ_B⁺ (x − μ_c) / K, from each sample to the mean of its class."""
        if self._shared.basis is not None:
            return self._shared.basis.whitened_squares(self._steps)
        return self._shared.lengths.squared(self._steps)

    @property
    def own_is_nearest(self) -> Annotated[PlacedFlags, "sample"]:
        """Whether the nearest mean is that of the sample's class."""
        is_nearest: PlacedFlags = self._nearest == self._classes.own
        return is_nearest

    @property
    def predicted_is_nearest(self) -> Annotated[PlacedFlags, "sample"]:
        """Whether it is that of the predicted class, for a measure with `Need.PREDICTIONS`."""
        agrees: PlacedFlags = self._nearest == declared(self._classes.predicted, Need.PREDICTIONS)
        return agrees

    @cached_property
    def _nearest(self) -> Annotated[PlacedIndices, "sample"]:
        if self._shared.basis is not None:
            return self._shared.basis.nearest(self._classes.own, self._steps)
        candidates = [each for each in self._classes if each is not None]
        return self._shared.search.among(self._rows, candidates)

    @cached_property
    def _steps(self) -> Placed:
        """μ_c − x for each sample, in the shared basis if there is one."""
        steps = self._shared.means[self._classes.own]
        steps -= self._rows
        return steps if self._shared.basis is None else steps @ self._shared.basis.axes
