"""A model's layers with their labels and its predictions, by sample or by position."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np
from torch import Tensor, nn

from collapsetheory._core.arrays import BoolArray, IntArray
from collapsetheory._core.errors import InputError
from collapsetheory.measure._input import (
    LabelVector,
    LayerFeatures,
    Layout,
    label_vector,
    module_of,
    same_samples,
)
from collapsetheory.measure._models.batches import Batch, class_labels
from collapsetheory.measure._models.heads.finder import CallRecord, Head, HeadFinder
from collapsetheory.measure._models.heads.glances import Glance
from collapsetheory.measure._models.heads.predictions import (
    NOT_A_NUMBER,
    PassEnder,
    Predicted,
    Predictor,
)
from collapsetheory.measure._models.masks.rules import MaskRule
from collapsetheory.measure._models.positions.reader import BatchPositions, PositionReader
from collapsetheory.measure._models.readers.base import Watch
from collapsetheory.measure._models.readers.rows import RowReader
from collapsetheory.measure._models.samples import is_sequence_first

Features = dict[str, LayerFeatures]
LayerLabels = dict[str, LabelVector]


@dataclass(frozen=True, eq=False)
class _BatchSamples:
    """One batch, with a row for each sample. It offers what `BatchPositions` does."""

    layers: Features
    labels: LayerLabels
    shape: tuple[int, ...]
    output: object

    def glances(self) -> dict[str, list[Glance]]:
        return {name: [Glance.at(cast(Tensor, layer.rows))] for name, layer in self.layers.items()}

    def predictions(self, predicted: Predicted) -> dict[str, IntArray]:
        return dict.fromkeys(self.layers, predicted.outputs.reshape(self.shape))


class LabelledModel:
    """Reads a model for the two passes of `model_collapse`. Use it inside `evaluating`.

    The arguments are those of `model_collapse`, and `has_class` says which labels are not ignored.

    Attributes:
        heads: What the first batches have shown of the model's linear maps.
    """

    def __init__(
        self,
        model: nn.Module,
        layers: str | Iterable[str] | None,
        layout: Layout,
        masks: Mapping[str, MaskRule] | MaskRule,
        classifier: str | None,
        shift: int,
        has_class: Callable[[LabelVector], BoolArray],
    ) -> None:
        self._by_position = layout.spatial == "positions"
        self._reader: PositionReader | RowReader
        if self._by_position:
            self._reader = PositionReader(model, layers, layout, masks, shift, has_class)
        else:
            self._reader = RowReader(model, layers, layout, masks)
        self._unlabelled_reader = partial(RowReader, model, layout=layout, masks=masks)
        self._has_class = has_class
        self._has_sequence_first = any(map(is_sequence_first, model.modules()))
        self._trial_verdict: bool | None = None  # of `_has_samples_first`, once it needed a run
        self.heads = HeadFinder(model, classifier, by_position=self._by_position)

    def read(self, batch: Batch) -> tuple[Features, LayerLabels]:
        """Return each layer's rows, on the model's device, and their labels."""
        if not self.heads.is_checking:
            read = self._read(batch, self._without_scores())
            return read.layers, read.labels
        size = None if self._by_position else len(label_vector(class_labels(batch.content)))
        record = CallRecord(size)
        read = self._read(batch, partial(self.heads.maps.watching, record))
        self._reader.check_patterns()
        self.heads.update(record, read.glances(), read.output, read.shape)
        return read.layers, read.labels

    def read_with_predictions(
        self, batch: Batch, head: Head | None
    ) -> tuple[Features, LayerLabels, dict[str, IntArray]]:
        """Also return the number of the highest score for each row, where that is known."""
        if head is None or self._has_rows_in_doubt(head):
            return *self.read(batch), {}
        predictor, watch = self._predictor(head)
        read = self._read(batch, watch)
        predicted = predictor.predicted(read.output)
        is_square = predicted.outputs.shape == (read.shape[0], read.shape[0])
        if is_square and not self._has_samples_first(batch, head):
            return read.layers, read.labels, {}
        predictions = read.predictions(predicted)
        for name, outputs in predictions.items():
            if np.any(self._has_class(read.labels[name][outputs == NOT_A_NUMBER])):
                raise InputError(
                    "the model's output must be numbers, got nan; did training diverge?"
                )
        return read.layers, read.labels, predictions

    def unlabelled(self, batches: Iterable[Batch]) -> Iterator[Features]:
        """Yield the same layers on other data, whose labels are not looked at."""
        names = self._reader.names
        tokens = self._reader.labelled_tokens() if isinstance(self._reader, PositionReader) else {}
        reader = self._unlabelled_reader(list(map(module_of, names)), tokens=tokens)
        for batch in batches:
            layers = reader.read(batch).layers
            yield {name: layers[name] for name in names if name in layers}

    def _read(self, batch: Batch, watch: Watch) -> BatchPositions | _BatchSamples:
        if isinstance(self._reader, PositionReader):
            return self._reader.read(batch, watch)
        labels = label_vector(class_labels(batch.content))
        layers, size, output = self._reader.read(batch, watch)
        same_samples({"the inputs": (size,), "labels": labels.shape})
        return _BatchSamples(layers, dict.fromkeys(layers, labels), labels.shape, output)

    def _without_scores(self) -> Watch:
        """Scores for each position can cost more time and memory than the rest of the model."""
        call = self.heads.final_call
        if call is None or not self._by_position:
            return nullcontext
        ender = PassEnder(call, self._reader.has_every_layer)
        return partial(self.heads.maps.watching, ender, call)

    def _predictor(self, head: Head) -> tuple[Predictor, Watch]:
        predictor = Predictor(head)
        watch = partial(self.heads.maps.watching, predictor, head.call)
        return predictor, watch if head.output is None else nullcontext

    def _has_samples_first(self, batch: Batch, head: Head) -> bool:
        """Whether the scores do, where a batch has as many samples as positions."""
        if not isinstance(self._reader, PositionReader) or self.heads.reads_a_layer(head):
            return True
        if self._trial_verdict is None:
            self._trial_verdict = self._reader.has_samples_first(batch, *self._predictor(head))
        return self._trial_verdict

    def _has_rows_in_doubt(self, head: Head) -> bool:
        """Whether the classifier may have the positions first, and the samples second."""
        may_be_transposed = self._by_position and self._has_sequence_first and head.output is None
        return may_be_transposed and not self.heads.reads_a_layer(head)
