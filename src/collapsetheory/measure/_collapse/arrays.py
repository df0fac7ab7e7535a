"""Collapse in features at hand: every measure at once, and the steps to take one alone."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.ranks import RANK_TOLERANCE
from collapsetheory.measure._collapse.accumulator import CollapseAccumulator, check_two_classes
from collapsetheory.measure._collapse.classes import ClassStatistics, Means
from collapsetheory.measure._collapse.classifier import Predictions, read_classifier
from collapsetheory.measure._collapse.gathering.batches import (
    BatchReader,
    LayerLabels,
    read_on_host,
    with_row_labels,
)
from collapsetheory.measure._collapse.gathering.class_index import Ignore, IgnoredLabels
from collapsetheory.measure._collapse.layer import (
    CollapseSettings,
    LayerReaders,
    MeasuredLayer,
    Need,
)
from collapsetheory.measure._collapse.registry import CollapseMeasure
from collapsetheory.measure._collapse.result import Collapse
from collapsetheory.measure._collapse.sums import FirstPass
from collapsetheory.measure._collapse.survey import LayerSurvey
from collapsetheory.measure._input import (
    ChannelAxes,
    FeatureMatrix,
    Labels,
    LabelVector,
    LayerFeatures,
    Layers,
    Layout,
    Spatial,
    has_class,
)
from collapsetheory.theory import DUFM

_DEFAULT_SETTINGS = CollapseSettings()
_NO_READERS = LayerReaders()


class LabelledFeatures(NamedTuple):
    """One layer's samples on the host, after the first pass over them."""

    rows: FeatureMatrix
    labels: LabelVector
    classes: ClassStatistics

    def value(
        self,
        measure: CollapseMeasure,
        *,
        settings: CollapseSettings = _DEFAULT_SETTINGS,
        readers: LayerReaders = _NO_READERS,
        predictions: Predictions | None = None,
    ) -> float:
        """Take one measure, given what it needs. It raises `UndefinedError` if it has no value."""
        survey = LayerSurvey(MeasuredLayer(self.classes, settings, readers), [measure])
        survey.add(self.rows, self.labels, predictions)
        value = survey.value(measure)
        if value is None:
            raise LookupError(f"{measure.name} was not given all that it needs: {measure.needs}")
        return float(value)

    def value_with_classifier(
        self, measure: CollapseMeasure, weight: ArrayLike, bias: ArrayLike | None = None
    ) -> float:
        """Take one measure that needs a user's classifier, or its predictions."""
        classifier = read_classifier(weight, bias, self.classes)
        readers = LayerReaders(classifier=classifier.weight, outputs=classifier.outputs)
        predictions = classifier.predict(self.rows) if Need.PREDICTIONS in measure.needs else None
        return self.value(measure, readers=readers, predictions=predictions)


def labelled(
    X: ArrayLike,
    labels: Labels,
    spatial: Spatial | None,
    channel_axis: int | None,
    outside: ArrayLike | None = None,
) -> LabelledFeatures:
    """Read the arguments that the function of every collapse measure has, and any outside data."""
    layout = Layout(spatial, channel_axis)
    value, vector = with_row_labels("X", X, labels, layout)
    features = read_on_host("X", value, layout, has_class(vector))
    outside_classes = None
    if outside is not None:
        others = read_on_host("outside", outside, layout, None)
        outside_classes = _statistics(others, np.zeros(len(others.rows), int))
    classes = _statistics(features, vector, outside_classes)
    check_two_classes(classes)
    return LabelledFeatures(features.rows, vector, classes)


def _statistics(
    features: LayerFeatures, labels: LabelVector, outside: ClassStatistics | None = None
) -> ClassStatistics:
    sums = FirstPass(features.name, features.precision)
    sums.add(features.rows, labels)
    return ClassStatistics(sums, outside=outside)


def class_means(
    X: ArrayLike, labels: Labels, *, spatial: Spatial | None = None, channel_axis: int | None = None
) -> Means:
    """The uncentred means, classes × features, in the order of the sorted labels.

    Arguments are as in `nc1`.

    Examples:
        >>> class_means([1, 3, 10], ["b", "b", "a"]).tolist()
        [[10.0], [2.0]]
    """
    return labelled(X, labels, spatial, channel_axis).classes.means


def collapse(
    features: Layers,
    labels: LayerLabels,
    *,
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    ignore: Ignore = None,
    min_count: int = 1,
    outside: Layers | None = None,
    problem: DUFM | None = None,
    p: float = 1.0,
    tolerance: float = RANK_TOLERANCE,
    spatial: Spatial | None = None,
    channel_axis: ChannelAxes = None,
) -> Collapse:
    """Every measure of `COLLAPSE_MEASURES` that applies, for every layer.

    Args:
        features: Layers by name, a list of layers, or one layer; each is samples × features.
        labels: As in `nc1`, or a dictionary with such labels for each layer.
        weight: The classifier that reads the last layer, as in `nc3`. It adds NC3, and NC4 for the
            layers that have the last one's samples.
        bias: The classifier's bias.
        ignore: A label that means "no class", or a list of those. -100 always does.
        min_count: Classes with fewer samples are left out, with their samples.
        outside: The same layers on data from outside the classes. It adds `outside_cosine`.
        problem: Adds the closest known solution of this problem.
        p: The exponent of the Schatten norm of the class means.
        tolerance: The rank counts singular values above this times the largest. No measure
            divides by the others or magnifies them.
        spatial: As in `nc1`.
        channel_axis: As in `nc1`, or layer by layer: ``{"stem": 1, "blocks.*": -1}``.

    Examples:
        >>> result = collapse({"hidden": [-3, -1, 1, 3]}, [0, 0, 1, 1])
        >>> result["hidden"].nc1, result["hidden"].rank
        (0.25, 1)
    """
    reader = BatchReader(Layout(spatial, channel_axis), IgnoredLabels(ignore))
    batch = reader.read(features, labels)  # once, for both passes
    layers = {name: layer.features for name, layer in batch.items()}
    vectors = {name: layer.labels for name, layer in batch.items()}
    accumulator = CollapseAccumulator(
        ignore=ignore, spatial=spatial, channel_axis=channel_axis, scatter=False
    )
    accumulator.add(layers, vectors)
    if outside is not None:
        accumulator.add_outside(outside)
    return accumulator.result(
        min_count=min_count,
        weight=weight,
        bias=bias,
        second_pass=[(layers, vectors)],
        problem=problem,
        p=p,
        tolerance=tolerance,
    )
