"""Collapse in features that come batch by batch, as in a training loop."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.arrays import IGNORED_LABEL
from collapsetheory._core.checks import flag, whole
from collapsetheory._core.errors import InputError
from collapsetheory._core.ranks import RANK_TOLERANCE
from collapsetheory.measure._collapse.classes import ClassStatistics
from collapsetheory.measure._collapse.classifier import (
    LinearClassifier,
    outputs_of,
    read_classifier,
)
from collapsetheory.measure._collapse.gathering.batches import (
    BatchLayers,
    BatchReader,
    LabelledRows,
    LayerLabels,
)
from collapsetheory.measure._collapse.gathering.class_index import Ignore, IgnoredLabels
from collapsetheory.measure._collapse.layer import CollapseSettings, LayerReaders, MeasuredLayer
from collapsetheory.measure._collapse.registry import COLLAPSE_MEASURES
from collapsetheory.measure._collapse.result import Collapse
from collapsetheory.measure._collapse.sums import FirstPass
from collapsetheory.measure._collapse.survey import LayerSurvey, collapse_of
from collapsetheory.measure._input import ChannelAxes, Layout, Spatial
from collapsetheory.theory import DUFM

Batches = Iterable[tuple[BatchLayers, LayerLabels]]


class CollapseAccumulator:
    """Sums by class that take features batch by batch, and give every measure at any time.

    The sums are float64, and stay on the device of the first batch. They take classes × width for
    each layer, however many samples come. The result does not depend on the batches' sizes.

    Args:
        ignore: A label that means "no class", or a list of those. -100 always does.
        spatial: As in `collapse`.
        channel_axis: As in `collapse`.
        scatter: Also sum a width × width matrix, for layers of width up to 4,096. Without it,
            `add` is several times as quick, and `nc1_pinv` needs a second pass.

    Examples:
        >>> accumulator = CollapseAccumulator(ignore=255)
        >>> accumulator.add({"h": [-3, 1, 70]}, [0, 1, 255])
        >>> accumulator.add({"h": [-1, 3, 9]}, [0, 1, 2])
        >>> layer = accumulator.result(min_count=2)["h"]
        >>> layer.nc1, layer.left_out
        (0.25, LeftOut(classes=1, samples=1, ignored=1))
    """

    def __init__(
        self,
        *,
        ignore: Ignore = None,
        spatial: Spatial | None = None,
        channel_axis: ChannelAxes = None,
        scatter: bool = True,
    ) -> None:
        self._ignored = IgnoredLabels(ignore)
        self._layout = Layout(spatial, channel_axis)
        self._scatter = flag("scatter", scatter)
        self.reset()

    def reset(self) -> None:
        """Forget every batch, and the outside data."""
        self._reader = BatchReader(self._layout, self._ignored)
        self._passes: dict[str, FirstPass] = {}
        self._outside: dict[str, FirstPass] = {}

    def add(self, features: BatchLayers, labels: LayerLabels) -> None:
        """Count a batch. One that is refused changes nothing.

        Args:
            features: As in `collapse`, with the same layers each time. Tensors may require grad.
            labels: As in `collapse`.
        """
        batch = self._reader.read(features, labels)
        self._add(self._passes, batch, self._ignored, scatter=self._scatter)

    def add_outside(self, features: BatchLayers) -> None:
        """Count a batch of the same layers on data from outside the classes: `outside_cosine`."""
        batch = self._reader.read_outside(features)
        self._add(self._outside, batch, IgnoredLabels(), scatter=False)

    def result(
        self,
        *,
        min_count: int = 1,
        weight: ArrayLike | None = None,
        bias: ArrayLike | None = None,
        second_pass: Batches | None = None,
        problem: DUFM | None = None,
        p: float = 1.0,
        tolerance: float = RANK_TOLERANCE,
    ) -> Collapse:
        """Every measure that applies to the batches so far. More may be added afterwards.

        `second_pass` gives the same (features, labels) again, in any batches. It adds `nc4`,
        `class_agreement` and `ncc_accuracy`. The other arguments are as in `collapse`.
        """
        if weight is None and bias is not None:
            raise InputError("a bias needs its weight matrix; pass weight too")
        settings = CollapseSettings.checked(p, tolerance, problem)
        statistics = self.statistics(min_count)
        last = list(statistics)[-1]
        classifier = None
        if weight is not None and statistics[last].K > 0:
            classifier = read_classifier(weight, bias, statistics[last])

        surveys = {}
        for name, classes in statistics.items():
            layer = MeasuredLayer(classes, settings, _readers(classes, classifier, name == last))
            surveys[name] = LayerSurvey(layer, COLLAPSE_MEASURES.values())
        if second_pass is not None:
            self._survey(surveys, second_pass, classifier)
        return collapse_of(surveys, self._layout.spatial)

    def statistics(self, min_count: int = 1) -> dict[str, ClassStatistics]:
        """Each layer's class means and variances alone. They hold until the next `add`."""
        min_count = whole("min_count", min_count)
        if not self._passes:
            raise InputError("a result needs at least one batch, got none; call add first")
        if self._outside:
            _check_same_layers("the outside data", self._outside, self._passes)
        statistics = {
            name: ClassStatistics(first_pass, min_count, self._outside_of(name))
            for name, first_pass in self._passes.items()
        }
        check_two_classes(max(statistics.values(), key=lambda classes: classes.K))
        return statistics

    def _add(
        self,
        passes: dict[str, FirstPass],
        batch: Mapping[str, LabelledRows],
        ignored: IgnoredLabels,
        *,
        scatter: bool,
    ) -> None:
        if passes:
            _check_same_layers("every batch", batch, passes)
        for name, first_pass in passes.items():
            first_pass.check(batch[name].features.rows, batch[name].labels)
        for name, ((title, rows, precision), labels) in batch.items():
            earlier = passes.get(name)
            if earlier is None or earlier.sums is None:
                # The first samples that have a class settle the place and the precision.
                place = self._reader.place_of(rows)
                passes[name] = FirstPass(
                    title, precision, scatter=scatter, place=place, ignored=ignored
                )
                passes[name].ignored_count = 0 if earlier is None else earlier.ignored_count
            passes[name].add(rows, labels)

    def _outside_of(self, name: str) -> ClassStatistics | None:
        if name not in self._outside or self._outside[name].sums is None:
            return None
        return ClassStatistics(self._outside[name])

    def _survey(
        self,
        surveys: Mapping[str, LayerSurvey],
        batches: Batches,
        classifier: LinearClassifier | None,
    ) -> None:
        """The second pass. The last layer's predictions serve every layer that has its samples."""
        is_empty = True
        for pair in batches if isinstance(batches, Iterable) else [batches]:
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise InputError(
                    f"second_pass must give pairs (features, labels), got {type(pair).__name__}"
                )
            is_empty = False
            batch = self._reader.read(*pair)
            _check_same_layers("the second pass", batch, surveys)
            for name, (features, labels) in batch.items():
                self._passes[name].check(features.rows, labels)
            last = batch[list(surveys)[-1]]
            predictions = None
            if classifier is not None and self._ignored.kept(last.labels).any():
                predictions = classifier.predict(last.features.rows)
            for name, (features, labels) in batch.items():
                has_them = np.array_equal(labels, last.labels)
                surveys[name].add(features.rows, labels, predictions if has_them else None)
        if is_empty:
            raise InputError("second_pass must give the batches again, got none")


def check_two_classes(classes: ClassStatistics) -> None:
    """Raise unless two classes count."""
    if classes.K >= 2:
        return
    if classes.left_out.classes > 0:
        raise InputError(
            f"labels must have at least two classes of min_count={classes.min_count} samples or "
            f"more, got {classes.K} among {classes.K + classes.left_out.classes:,}; lower "
            "min_count, or give more samples"
        )
    found = f"only {classes.labels[0].item()!r}" if classes.K else f"none but {IGNORED_LABEL}"
    hint = "" if classes.K else " or those of ignore"
    raise InputError(f"labels must have at least two classes, got {found}{hint}")


def _readers(
    classes: ClassStatistics, classifier: LinearClassifier | None, is_last: bool
) -> LayerReaders:
    if classifier is None:
        return LayerReaders()
    if is_last:
        return LayerReaders(classifier=classifier.weight, outputs=classifier.outputs)
    return LayerReaders(outputs=outputs_of(classes.labels, len(classifier.weight)))


def _check_same_layers(what: str, found: Iterable[str], expected: Iterable[str]) -> None:
    if set(found) != set(expected):
        raise InputError(f"{what} must have the layers {list(expected)}, got {list(found)}")
