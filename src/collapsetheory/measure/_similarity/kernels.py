"""Kernel matrices, one tile at a time, so that memory is linear in the input."""

import math
from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import Annotated, Protocol, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory._core.rounding import ARITHMETIC_ERROR, DOUBLE
from collapsetheory.measure._input import FeatureMatrix, LayerFeatures
from collapsetheory.measure._similarity.samples import centred
from collapsetheory.measure._spans import spans

Tile: TypeAlias = Annotated[FloatArray, "row", "column"]

TILE_SIDE = 256
_STRIP_COLUMNS = 8192  # features of a wide layer that are widened at a time
# What cancellation can leave of the squared distance between equal samples, over their norms.
_CANCELLATION = 1e-13
# Positive floats sort as their bits do. Without these bits, an octave has 2**14 bins.
_DROPPED_BITS = 38
_BINS = 2**20  # 64 octaves; anything smaller shares the lowest bin


def tiles(n: int) -> Iterator[tuple[slice, slice]]:
    """The rows and columns of each tile of an n × n matrix, on or above the diagonal."""
    return combinations_with_replacement(spans(n, TILE_SIDE), 2)


class TiledKernel(Protocol):
    """A kernel matrix less a constant, which centring would remove anyway.

    Attributes:
        level: That constant.
        diagonal: The diagonal, less the constant.
        is_centred: Whether every row is known to sum to zero.
    """

    level: float
    diagonal: Annotated[FloatArray, "sample"]
    is_centred: bool

    def fill(self, rows: slice, columns: slice, out: Tile) -> None:
        """Write one tile."""


class LinearKernel:
    """Inner products of centred features. It keeps the smaller of features and kernel."""

    def __init__(self, layer: LayerFeatures) -> None:
        self.level = 0.0
        self.is_centred = True
        self._wide = layer.width >= len(layer.rows)
        self._kept = _centred_gram(layer.rows) if self._wide else centred(layer.rows)
        self.diagonal: FloatArray = (
            np.diag(self._kept) if self._wide else np.vecdot(self._kept, self._kept)
        )

    def fill(self, rows: slice, columns: slice, out: Tile) -> None:
        """Write one tile."""
        if self._wide:
            out[:] = self._kept[rows, columns]
        else:
            np.matmul(self._kept[rows], self._kept[columns].T, out=out)


def _centred_gram(rows: FeatureMatrix) -> Annotated[FloatArray, "sample", "sample"]:
    gram = np.zeros((len(rows), len(rows)))
    for columns in spans(rows.shape[1], _STRIP_COLUMNS):
        without_offset = rows[:, columns] - rows[0, columns].astype(float)
        gram += without_offset @ without_offset.T
    for axis in (0, 1):
        gram -= gram.mean(axis, keepdims=True)
    return gram


class GaussianKernel:
    """exp(−‖x − y‖² / 2σ²) less its median, which would otherwise cost digits.

    σ² is `bandwidth`² times the median squared distance between samples that differ.
    """

    def __init__(self, layer: LayerFeatures, bandwidth: float) -> None:
        self.is_centred = False
        # If most samples nearly coincide, the median lies among them and their distances are kept.
        self._points = layer.rows.astype(float)
        centre = np.median(self._points, axis=0)
        self._points -= centre
        self._norms = np.vecdot(self._points, self._points)

        self._resolution = 0.0  # squared distances up to this one count as zero
        median = self._median_square()
        rounding = (2 * ARITHMETIC_ERROR) ** 2 * float(centre @ centre)
        if layer.precision != DOUBLE and 0 < median <= rounding:
            self._resolution = rounding  # most samples are equal but for rounding
            median = self._median_square()

        self._rate = -0.5 / (bandwidth**2 * median) if median > 0 else 0.0
        self.level = math.exp(self._rate * median)
        self.diagonal: FloatArray = np.full(len(self._points), 1 - self.level)

    def fill(self, rows: slice, columns: slice, out: Tile) -> None:
        """Write one tile."""
        np.exp(self._rate * self._squared_distances(rows, columns), out=out)
        out -= self.level

    def _squared_distances(self, rows: slice, columns: slice) -> Tile:
        sizes = np.add.outer(self._norms[rows], self._norms[columns])
        squares: Tile = self._points[rows] @ self._points[columns].T
        squares *= -2
        squares += sizes
        sizes *= _CANCELLATION
        if self._resolution > 0:
            sizes += self._resolution
        np.putmask(squares, squares <= sizes, 0.0)
        return squares

    def _binned_squares(self) -> Iterator[tuple[FloatArray, IntArray]]:
        """Each pair's squared distance once, unless it is zero, and its bin."""
        above_all = np.array(8 * self._norms.max())  # twice the most that two samples can be apart
        lowest_bin = _bin_of(above_all) - _BINS + 1
        for rows, columns in tiles(len(self._points)):
            squares = self._squared_distances(rows, columns)
            if rows == columns:
                squares = np.triu(squares, 1)
            squares = squares[squares > 0]
            yield squares, np.maximum(_bin_of(squares) - lowest_bin, 0)

    def _median_square(self) -> float:
        """The exact median, or 0 if no samples differ, without holding every pair.

        One pass finds the bins of the two middle pairs, and another sorts what falls in them.
        """
        counts = np.zeros(_BINS, dtype=np.int64)
        for _, bins in self._binned_squares():
            np.add.at(counts, bins, 1)
        bin_ends = np.cumsum(counts, out=counts)
        pair_count = bin_ends[-1]
        if pair_count == 0:
            return 0.0
        middle_ranks = np.array([pair_count - 1, pair_count]) // 2
        low, high = np.searchsorted(bin_ends, middle_ranks, side="right")
        found = [
            np.unique_counts(squares[(bins >= low) & (bins <= high)])
            for squares, bins in self._binned_squares()
        ]
        values = np.concatenate([part.values for part in found])
        repeats = np.concatenate([part.counts for part in found])
        order = np.argsort(values)
        pairs_below = bin_ends[low - 1] if low > 0 else 0
        value_ends = pairs_below + np.cumsum(repeats[order])
        return float(values[order][np.searchsorted(value_ends, middle_ranks, side="right")].mean())


def _bin_of(squares: FloatArray) -> IntArray:
    return squares.view(np.int64) >> _DROPPED_BITS
