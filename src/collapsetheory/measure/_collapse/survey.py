"""Taking the registered measures of a layer, with a second pass for those that need one."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from collapsetheory._core.arrays import IntArray
from collapsetheory._core.errors import InputError
from collapsetheory.measure._collapse.classes import ClassValues
from collapsetheory.measure._collapse.classifier import Predictions
from collapsetheory.measure._collapse.gathering.class_index import positions_in
from collapsetheory.measure._collapse.gathering.place import Placed
from collapsetheory.measure._collapse.layer import MeasuredLayer, Need
from collapsetheory.measure._collapse.registry import CollapseMeasure, Value
from collapsetheory.measure._collapse.result import Collapse, LayerCollapse
from collapsetheory.measure._collapse.tiles.basis import has_few_classes
from collapsetheory.measure._collapse.tiles.pairs import Moments, PairTerm, sweep
from collapsetheory.measure._collapse.tiles.samples import (
    SampleBlock,
    SampleClasses,
    SharedByBlocks,
)
from collapsetheory.measure._input import LabelVector, Spatial
from collapsetheory.measure._spans import spans
from collapsetheory.measure._undefined import UndefinedError


class LayerSurvey:
    """Takes those measures that apply to a layer. Batches given to `add` are the second pass."""

    def __init__(self, layer: MeasuredLayer, measures: Iterable[CollapseMeasure]) -> None:
        self.layer = layer
        classes = layer.classes
        self._measures = [each for each in measures if all(map(layer.offers, each.needs))]
        self._totals = {  # by class, in the layer's place
            each.name: classes.place.zeros((classes.K,))
            for each in self._measures
            if each.from_samples is not None
        }
        self._counts = np.zeros(classes.K, int)  # of the second pass
        self._shared = SharedByBlocks(layer)
        self._undefined: dict[str, str] = {}
        if classes.K < 2:
            reason = f"undefined: {classes.name} has fewer than two classes that count"
            self._undefined = {each.name: reason for each in self._measures}

    @np.errstate(invalid="ignore")  # values that are not finite are found in the totals
    def add(
        self, rows: Placed, labels: LabelVector, predictions: Predictions | None = None
    ) -> None:
        """Count a batch. Its samples that the first pass left out are skipped.

        The labels and predictions are on the host. If a batch has no predictions, the measures
        that need them are dropped.
        """
        classes, place = self.layer.classes, self.layer.classes.place
        if not self._totals or classes.K < 2:
            return
        own = classes.indices_of(labels)
        kept = np.flatnonzero(own >= 0)
        if len(kept) == 0:
            return
        self._counts += np.bincount(own[kept], minlength=classes.K)
        indices = [kept, own[kept]]
        if predictions is None or self.layer.readers.outputs is None:
            self._measures = [each for each in self._measures if Need.PREDICTIONS not in each.needs]
        else:
            indices.append(self._predicted_classes(np.asarray(predictions)[kept]))

        rows, plan = place.put(rows), place.indices(np.array(indices))
        most_rows = place.block_rows(classes.width)
        if has_few_classes(classes):  # the products are cheap, so the cache matters more
            most_rows //= 2
        for span in spans(len(kept), most_rows):
            samples, own_class, *predicted = plan[:, span]
            block_classes = SampleClasses(own_class, predicted[0] if predicted else None)
            features = rows[span] if len(kept) == len(rows) else rows[samples]  # a view if it can
            self._add_block(SampleBlock(self._shared, features, block_classes), own_class)

    def value(self, measure: CollapseMeasure) -> Value | None:
        """One of the measures; None if it needs a second pass and there was none."""
        return self._taken(measure)[0]

    def result(self) -> LayerCollapse:
        """Every measure that applies."""
        self._shared = SharedByBlocks(self.layer)  # frees the memory of the second pass
        values: dict[str, Value] = {}
        by_class: dict[str, ClassValues] = {}
        undefined: dict[str, str] = {}
        for measure in self._measures:
            try:
                value, class_values = self._taken(measure)
            except UndefinedError as error:
                undefined[measure.name] = str(error)
                continue
            if value is not None:
                values[measure.name] = value
            if class_values is not None:
                by_class[measure.name] = class_values
        classes = self.layer.classes
        return LayerCollapse(
            classes.width,
            classes.means,
            self.layer.spectrum if classes.K > 0 else np.zeros(0),
            values,
            undefined,
            by_class=by_class,
            classes=classes.labels,
            counts=classes.counts,
            left_out=classes.left_out,
        )

    def _taken(self, measure: CollapseMeasure) -> tuple[Value | None, ClassValues | None]:
        """A measure's value, and its values by class if it has those."""
        if measure.name in self._undefined:
            raise UndefinedError(self._undefined[measure.name])
        if measure.name in self._totals and self._counts.any():
            return self._from_second_pass(measure)
        if measure.from_classes is not None:
            by_class = measure.from_classes(self.layer)
            return _summary(measure, Moments.of(by_class)), by_class
        if measure.from_pairs is not None:
            moments = self._pair_moments[measure.from_pairs]
            if isinstance(moments, UndefinedError):
                raise UndefinedError(str(moments))
            return _summary(measure, moments), None
        return None if measure.from_layer is None else measure.from_layer(self.layer), None

    def _from_second_pass(self, measure: CollapseMeasure) -> tuple[float, ClassValues]:
        totals = self.layer.classes.place.fetch(self._totals[measure.name])
        if not np.isfinite(totals).all():
            raise InputError(f"{self.layer.classes.name} must be finite in the second pass too")
        seen = self._counts > 0
        by_class = np.where(seen, totals / np.maximum(self._counts, 1), np.nan)
        if measure.summary is None:
            return float(totals.sum() / self._counts.sum()), by_class
        return measure.summary(Moments.of(by_class[seen])), by_class

    @cached_property
    def _pair_moments(self) -> dict[PairTerm, Moments | UndefinedError]:
        terms = [each.from_pairs for each in self._measures if each.from_pairs is not None]
        return sweep(self.layer.classes, terms)

    def _predicted_classes(self, predictions: Predictions) -> IntArray:
        """Outputs as indices of the classes, or -1 for an output whose class does not count."""
        outputs, order = self._sorted_outputs
        positions = positions_in(outputs, predictions)
        return np.where(positions < 0, -1, order[positions])

    @cached_property
    def _sorted_outputs(self) -> tuple[IntArray, IntArray]:
        """The classes' outputs in rising order, and the class of each."""
        outputs = np.array(self.layer.readers.outputs)
        return np.sort(outputs), np.argsort(outputs)

    def _add_block(self, block: SampleBlock, own_class: IntArray) -> None:
        place = self.layer.classes.place
        for measure in self._measures:
            if measure.from_samples is None or measure.name in self._undefined:
                continue
            try:
                values = place.put(measure.from_samples(block))
            except UndefinedError as error:
                self._undefined[measure.name] = str(error)
            else:
                place.add_at(self._totals[measure.name], own_class, values)


def _summary(measure: CollapseMeasure, moments: Moments) -> float:
    return moments.mean if measure.summary is None else measure.summary(moments)


def collapse_of(surveys: Mapping[str, LayerSurvey], spatial: Spatial | None) -> Collapse:
    """Join the finished surveys of some layers."""
    layers = {name: survey.result() for name, survey in surveys.items()}
    fullest = max((each.layer for each in surveys.values()), key=lambda x: x.classes.counts.sum())
    classes = fullest.classes
    return Collapse(
        layers, classes.labels, classes.counts, fullest.settings.p, spatial, classes.min_count
    )
