"""Taking the registered measures of a layer, with a second pass for those that need one."""

from collections.abc import Iterable, Mapping

import numpy as np

from collapsetheory._core.arrays import IntArray
from collapsetheory._core.errors import InputError
from collapsetheory.measure._collapse.classifier import Predictions
from collapsetheory.measure._collapse.layer import MeasuredLayer, SampleBlock
from collapsetheory.measure._collapse.registry import CollapseMeasure, Value
from collapsetheory.measure._collapse.result import Collapse, LayerCollapse
from collapsetheory.measure._input import FeatureMatrix, LabelVector, Spatial
from collapsetheory.measure._spans import spans, tile_rows
from collapsetheory.measure._undefined import UndefinedError


class LayerSurvey:
    """Takes those measures that apply to a layer. Batches given to `add` are the second pass."""

    def __init__(self, layer: MeasuredLayer, measures: Iterable[CollapseMeasure]) -> None:
        self.layer = layer
        self._measures = [each for each in measures if all(map(layer.offers, each.needs))]
        self._averaged = {
            each.name: each.from_samples for each in self._measures if each.from_samples is not None
        }
        self._totals = dict.fromkeys(self._averaged, 0.0)
        self._undefined: dict[str, str] = {}
        self._count = 0

    def add(
        self, rows: FeatureMatrix, labels: LabelVector, predictions: Predictions | None = None
    ) -> None:
        """Count a batch, in blocks so small that neither features nor classes make them large."""
        if not self._averaged:
            return
        classes = self.layer.classes
        own_class = self._class_indices(labels)
        block_rows = min(tile_rows(max(classes.width, classes.K)), len(rows))
        space = np.empty((block_rows, classes.width))
        for span in spans(len(rows), block_rows):
            features = space[: span.stop - span.start]
            features[:] = rows[span]
            predicted = None if predictions is None else predictions[span]
            self._add_block(SampleBlock(self.layer, features, own_class[span], predicted))
        self._count += len(rows)

    def value(self, measure: CollapseMeasure) -> Value | None:
        """One of the measures; None if it needs a second pass and there was none."""
        if measure.name in self._undefined:
            raise UndefinedError(self._undefined[measure.name])
        if measure.name in self._totals and self._count > 0:
            return self._totals[measure.name] / self._count
        return None if measure.from_layer is None else measure.from_layer(self.layer)

    def result(self) -> LayerCollapse:
        """Every measure that applies."""
        values: dict[str, Value] = {}
        undefined: dict[str, str] = {}
        for measure in self._measures:
            try:
                value = self.value(measure)
            except UndefinedError as error:
                undefined[measure.name] = str(error)
                continue
            if value is not None:
                values[measure.name] = value
        classes = self.layer.classes
        return LayerCollapse(classes.width, classes.means, classes.spectrum, values, undefined)

    def _class_indices(self, labels: LabelVector) -> IntArray:
        known = self.layer.classes.labels
        indices: IntArray = np.minimum(np.searchsorted(known, labels), len(known) - 1)
        if np.any(known[indices] != labels):
            raise InputError("the loader must give the same classes on its second pass")
        return indices

    def _add_block(self, block: SampleBlock) -> None:
        for name, from_samples in self._averaged.items():
            if name in self._undefined:
                continue
            try:
                self._totals[name] += float(from_samples(block).sum())
            except UndefinedError as error:
                self._undefined[name] = str(error)


def collapse_of(surveys: Mapping[str, LayerSurvey], spatial: Spatial | None) -> Collapse:
    """Join the finished surveys of layers that saw the same labels."""
    first = next(iter(surveys.values())).layer
    layers = {name: survey.result() for name, survey in surveys.items()}
    return Collapse(layers, first.classes.labels, first.classes.counts, first.settings.p, spatial)
