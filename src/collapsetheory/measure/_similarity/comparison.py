"""One similarity measure between two lists of layers, from samples that arrive in batches."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory.measure._input import LayerFeatures, same_samples
from collapsetheory.measure._similarity.covariances import (
    MOST_COVARIANCE_BYTES,
    Covariances,
    covariance_bytes,
)
from collapsetheory.measure._similarity.registry import PairValue, Retention, SimilarityMethod
from collapsetheory.measure._similarity.samples import PairedSamples, on_both_sides
from collapsetheory.measure._similarity.variation import VariationWatch, constant_reason
from collapsetheory.measure._undefined import UndefinedError

HELD_BYTES = 2**28  # samples are kept up to this size, or that of the covariances if it is larger
MOST_HELD_BYTES = 4 * 2**30  # where covariances will not do
FOLDED_ROWS = 1024  # small batches wait until so many samples make a fast product


class PairScores(NamedTuple):
    """The measure of every pair of layers, with NaN where it is undefined, and why it is."""

    values: Annotated[FloatArray, "first layer", "second layer"]
    undefined: tuple[str, ...]


class LayerComparison:
    """Keeps the samples while they are the smaller summary, and covariances from then on.

    Either way the result is that of all samples at once, whatever the batches were.

    Attributes:
        count: The number of samples so far.
        covariances: The samples that are no longer held, if any.
    """

    def __init__(self, method: SimilarityMethod) -> None:
        self.method = method
        self.count = 0
        self.covariances: Covariances | None = None
        self._held: list[PairedSamples] = []
        self._held_bytes = 0
        self._first_watches: list[VariationWatch] = []
        self._second_watches: list[VariationWatch] = []

    def add(self, batch: PairedSamples) -> None:
        """Count a batch. Every batch has the same layers."""
        same_samples({layer.name: layer.rows.shape for layer in batch.layers})
        self._watch(batch)
        if self._held:  # a lone batch is in memory already, so it is never too large to hold
            self._make_room(covariance_bytes(batch))
        self._held.append(batch)
        self._held_bytes += sum(layer.rows.nbytes for layer in batch.layers)
        self.count += batch.size

    def finish(self) -> PairScores:
        """Take the measure of every pair. No batch may follow."""
        whole("the number of samples", self.count, 2)
        pair_value = self._pair_value()
        watches = [*self._first_watches, *self._second_watches]
        reasons = [constant_reason(watch.name) for watch in watches if not watch.varies]
        values = np.full((len(self._first_watches), len(self._second_watches)), np.nan)
        for row, column in np.ndindex(values.shape):
            if self._first_watches[row].varies and self._second_watches[column].varies:
                try:
                    values[row, column] = pair_value(row, column)
                except UndefinedError as error:
                    reasons.append(str(error))
        return PairScores(values, tuple(dict.fromkeys(reasons)))

    def _pair_value(self) -> PairValue:
        measure = self.method.measure
        if self.covariances is None:
            return measure.from_samples(self._release(), self.method.settings)
        self.covariances.add(self._release())
        return measure.from_covariances(self.covariances, self.method.settings)

    def _watch(self, batch: PairedSamples) -> None:
        if self.count == 0:
            sides = on_both_sides(VariationWatch, batch.first, batch.second)
            self._first_watches, self._second_watches = sides
        watches = [*self._first_watches, *self._second_watches]
        for watch, layer in zip(watches, [*batch.first, *batch.second], strict=True):
            watch.add(layer.rows)

    def _make_room(self, summary_bytes: int) -> None:
        """Fold the held samples into covariances of this size, if it is time to."""
        if self.covariances is not None:
            if self.count - self.covariances.count >= FOLDED_ROWS:
                self.covariances.add(self._release())
            return
        retention = self.method.measure.retention(self.method.settings)
        if retention is not Retention.SAMPLES and summary_bytes <= MOST_COVARIANCE_BYTES:
            if self._held_bytes > max(HELD_BYTES, summary_bytes):
                norms = retention is Retention.COVARIANCES_AND_NORMS
                self.covariances = Covariances(self._release(), norms=norms)
        elif self._held_bytes > MOST_HELD_BYTES:
            raise InputError(
                f"{self.method} must keep these layers' samples, and they passed the limit of "
                f"{MOST_HELD_BYTES / 2**30:g} GiB at {self.count:,} samples; "
                "use spatial='pool', fewer layers or fewer samples"
            )

    def _release(self) -> PairedSamples:
        """Hand over the held batches as one."""
        held = self._held
        self._held = []
        self._held_bytes = 0
        if len(held) == 1:
            return held[0]
        first = _joined([batch.first for batch in held])
        if held[0].second is held[0].first:
            return PairedSamples(first, first)
        return PairedSamples(first, _joined([batch.second for batch in held]))


def _joined(batches: Sequence[Sequence[LayerFeatures]]) -> list[LayerFeatures]:
    return [
        layer._replace(rows=np.concatenate([batch[index].rows for batch in batches]))
        for index, layer in enumerate(batches[0])
    ]
