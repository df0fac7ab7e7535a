"""Covariances within and between two lists of layers, gathered batch by batch in float64."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.measure._input import FeatureMatrix, LayerFeatures
from collapsetheory.measure._similarity.samples import PairedSamples
from collapsetheory.measure._spans import CACHED_VALUES, spans

Scatter: TypeAlias = Annotated[FloatArray, "column", "column"]

MOST_COVARIANCE_BYTES = 4 * 2**30
_ORIGIN_SAMPLES = 128  # about so many samples place the origin near the mean
# A side is multiplied this many values at a time, but in rows enough for a fast product.
_BLOCK_VALUES = 2**22
_FEWEST_BLOCK_ROWS = 2048
_MOST_BLOCK_ROWS = 8192
_PANEL_COLUMNS = 2048  # bounds the temporary array of a product between the sides


def covariance_bytes(samples: PairedSamples) -> int:
    """The memory that `Covariances` takes for these layers."""
    first = [layer.width for layer in samples.first]
    second = [layer.width for layer in samples.second]
    values = sum(first) * sum(second) + sum(width**2 for width in first + second)
    return values * np.dtype(float).itemsize


class LayerSums:
    """One layer's sums, taken about a point near its mean so that offsets cost no precision.

    Its columns are the features and, with `norms`, the squared distance from that point.

    Attributes:
        origin: That point.
        columns: Where its columns are among those of its side.
    """

    def __init__(self, layer: LayerFeatures, start: int, norms: bool) -> None:
        self.name = layer.name
        self.precision = layer.precision
        self.width = layer.width
        self.norms = norms
        some = layer.rows[:: max(len(layer.rows) // _ORIGIN_SAMPLES, 1)].astype(float)
        self.origin: Annotated[FloatArray, "feature"] = some[0] + np.mean(some - some[0], axis=0)
        column_count = self.width + 1 if norms else self.width
        self.columns = slice(start, start + column_count)
        self.count = 0
        self._totals = np.zeros(column_count)
        self._products = np.zeros((column_count, column_count))

    def add(self, rows: FeatureMatrix, out: Annotated[FloatArray, "sample", "column"]) -> None:
        """Count some samples, and leave their columns in `out`."""
        for strip in spans(len(rows), CACHED_VALUES // self.width):
            features = out[strip, : self.width]
            features[:] = rows[strip]
            features -= self.origin
            if self.norms:
                out[strip, -1] = np.vecdot(features, features)
            self._totals += np.ones(len(features)) @ out[strip]
        self._products += out.T @ out
        self.count += len(rows)

    @property
    def shift(self) -> Annotated[FloatArray, "column"]:
        """The mean of each column. For the features, that is their mean less the origin."""
        return self._totals / self.count

    def scatter(self) -> Scatter:
        """XᵀX of the centred columns."""
        return _less_outer(self._products, self._totals, self.shift)


class _SideSums:
    """One list of layers, whose columns lie side by side."""

    def __init__(self, layers: Sequence[LayerFeatures], norms: bool) -> None:
        self.layers: list[LayerSums] = []
        self.column_count = 0
        for layer in layers:
            self.layers.append(LayerSums(layer, self.column_count, norms))
            self.column_count = self.layers[-1].columns.stop
        rows = min(max(_BLOCK_VALUES // self.column_count, _FEWEST_BLOCK_ROWS), _MOST_BLOCK_ROWS)
        self.block_rows = min(rows, len(layers[0].rows))
        self._space = np.empty((self.block_rows, self.column_count))

    def add(self, layers: Sequence[LayerFeatures], rows: slice) -> FeatureMatrix:
        """Count at most `block_rows` samples, and return their columns until the next call."""
        block = self._space[: rows.stop - rows.start]
        for sums, layer in zip(self.layers, layers, strict=True):
            sums.add(layer.rows[rows], block[:, sums.columns])
        return block


class Covariances:
    """Centred sums of products. Their memory does not depend on the number of samples.

    Args:
        samples: The first batch.
        norms: Give each layer the column of squared norms that `LayerSums` describes.

    Attributes:
        first: The sums of each layer of the first side.
        second: Those of the second side, which may be the same list.
    """

    def __init__(self, samples: PairedSamples, *, norms: bool = False) -> None:
        self._left = _SideSums(samples.first, norms)
        self._right = self._left
        if samples.second is not samples.first:
            self._right = _SideSums(samples.second, norms)
        self.first = self._left.layers
        self.second = self._right.layers
        self._products = np.zeros((self._left.column_count, self._right.column_count))
        self.add(samples)

    @property
    def count(self) -> int:
        """The number of samples so far."""
        return self.first[0].count

    def add(self, samples: PairedSamples) -> None:
        """Count a batch."""
        for rows in spans(samples.size, min(self._left.block_rows, self._right.block_rows)):
            left = self._left.add(samples.first, rows)
            right = left if self._right is self._left else self._right.add(samples.second, rows)
            for panel in spans(left.shape[1], _PANEL_COLUMNS):
                self._products[panel] += left[:, panel].T @ right

    def cross(self, row: int, column: int) -> Scatter:
        """XᵀY of the centred columns of a layer of the first side and one of the second."""
        left = self.first[row]
        right = self.second[column]
        products = self._products[left.columns, right.columns]
        return _less_outer(products, self.count * left.shift, right.shift)


def _less_outer(products: Scatter, totals: FloatArray, means: FloatArray) -> Scatter:
    """Centre sums of products, in one new array."""
    result = np.outer(-totals, means)
    result += products
    return result
