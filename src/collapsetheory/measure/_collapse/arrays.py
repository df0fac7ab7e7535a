"""Collapse in features at hand: every measure at once, and the steps to take one alone."""

from dataclasses import replace
from typing import NamedTuple

from numpy.typing import ArrayLike

from collapsetheory._core.arrays import IGNORED_LABEL
from collapsetheory._core.errors import InputError
from collapsetheory._core.ranks import RANK_TOLERANCE
from collapsetheory.measure._collapse.classes import ClassStatistics, Means
from collapsetheory.measure._collapse.classifier import Predictions, read_classifier
from collapsetheory.measure._collapse.layer import CollapseSettings, LayerReaders, MeasuredLayer
from collapsetheory.measure._collapse.registry import COLLAPSE_MEASURES, CollapseMeasure
from collapsetheory.measure._collapse.result import Collapse
from collapsetheory.measure._collapse.sums import FirstPass
from collapsetheory.measure._collapse.survey import LayerSurvey, collapse_of
from collapsetheory.measure._input import (
    ChannelAxes,
    FeatureMatrix,
    Labels,
    LabelVector,
    Layers,
    Layout,
    Spatial,
    has_class,
    label_vector,
    layer_name,
    named_layers,
    read_features,
)
from collapsetheory.theory import DUFM

_DEFAULT_SETTINGS = CollapseSettings()
_NO_READERS = LayerReaders()


class LabelledFeatures(NamedTuple):
    """One layer's samples that have a class, after the first pass over them."""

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
        readers = replace(readers, predicts=predictions is not None)
        survey = LayerSurvey(MeasuredLayer(self.classes, settings, readers), [measure])
        survey.add(self.rows, self.labels, predictions)
        value = survey.value(measure)
        if value is None:
            raise LookupError(f"{measure.name} was not given all that it needs: {measure.needs}")
        return float(value)


def labelled(
    X: ArrayLike, labels: Labels, spatial: Spatial | None, channel_axis: int | None
) -> LabelledFeatures:
    """Read the arguments that the function of every collapse measure has."""
    layout = Layout(spatial, channel_axis).with_whole_samples()
    return _first_pass("X", X, label_vector(labels), layout)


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
    labels: Labels,
    *,
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    problem: DUFM | None = None,
    p: float = 1.0,
    tolerance: float = RANK_TOLERANCE,
    spatial: Spatial | None = None,
    channel_axis: ChannelAxes = None,
) -> Collapse:
    """Every measure of `COLLAPSE_MEASURES` that applies, for every layer.

    Args:
        features: Layers by name, a list of layers, or one layer; each is samples × features.
        labels: As in `nc1`.
        weight: The classifier that reads the last layer, as in `nc3`. It adds NC3 and NC4.
        bias: The classifier's bias.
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
    if weight is None and bias is not None:
        raise InputError("a bias needs its weight matrix; pass weight too")
    layout = Layout(spatial, channel_axis).with_whole_samples()
    settings = CollapseSettings.checked(p, tolerance, problem)
    values = named_layers("features", features)
    layout.check_patterns(values)
    vector = label_vector(labels)
    layers = {
        name: _first_pass(layer_name(name), value, vector, layout.of_layer(name))
        for name, value in values.items()
    }

    readers = dict.fromkeys(layers, LayerReaders(predicts=weight is not None))
    predictions = None
    if weight is not None:
        last = list(layers)[-1]
        classifier = read_classifier(weight, bias, layers[last].classes)
        class_rows = classifier.class_rows
        readers[last] = LayerReaders(weight=class_rows, classifier=class_rows, predicts=True)
        predictions = classifier.predict(layers[last].rows)

    surveys = {}
    for name, layer in layers.items():
        measured = MeasuredLayer(layer.classes, settings, readers[name])
        surveys[name] = LayerSurvey(measured, COLLAPSE_MEASURES.values())
        surveys[name].add(layer.rows, layer.labels, predictions)
    return collapse_of(surveys, spatial)


def no_classes_error() -> InputError:
    """The error for labels that leave out every sample."""
    return InputError(f"labels must have at least two classes, got none but {IGNORED_LABEL}")


def _first_pass(name: str, value: object, labels: LabelVector, layout: Layout) -> LabelledFeatures:
    kept = has_class(labels)
    if len(labels) > 0 and not kept.any():
        raise no_classes_error()
    features = read_features(name, value, layout, kept)
    labels = labels[kept]
    sums = FirstPass(name, features.precision)
    sums.add(features.rows, labels)
    return LabelledFeatures(features.rows, labels, ClassStatistics(sums))
