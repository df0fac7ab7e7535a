"""Kernel matrices, one tile at a time, so that memory is linear in the input."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np

from collapsetheory.measure._input import centred, spans

_TILE = 256
_COLUMNS = 8192
_DROPPED_BITS = 38  # leaves 2**14 bins in each octave of squared distance
_BINS = 2**20


def tiles(n: int, size: int = _TILE) -> Iterator[tuple[slice, slice]]:
    """The rows and columns of each tile on or above the diagonal."""
    return combinations_with_replacement(spans(n, size), 2)


class Linear:
    """The linear kernel of centred features, whose rows sum to zero.

    It keeps the features or the kernel, whichever is smaller.
    """

    level = 0.0

    def __init__(self, X: np.ndarray) -> None:
        self.wide = X.shape[1] >= len(X)
        if self.wide:
            self.kept = np.zeros((len(X), len(X)))
            for columns in spans(X.shape[1], _COLUMNS):
                Z = X[:, columns] - X[0, columns].astype(float)  # without any offset
                self.kept += Z @ Z.T
            for axis in (0, 1):
                self.kept -= self.kept.mean(axis, keepdims=True)
            self.diagonal = np.diag(self.kept)
        else:
            self.kept = centred(X)
            self.diagonal = np.einsum("ij,ij->i", self.kept, self.kept)

    def fill(self, rows: slice, columns: slice, out: np.ndarray) -> None:
        """Write one tile."""
        if self.wide:
            out[:] = self.kept[rows, columns]
        else:
            np.matmul(self.kept[rows], self.kept[columns].T, out=out)


class Gaussian:
    """exp(−‖x − y‖² / 2σ²) less its median, `level`. Centring would remove that, and digits too.

    σ² is `bandwidth`² times the median squared distance between samples that differ.
    """

    def __init__(self, X: np.ndarray, bandwidth: float) -> None:
        # If most samples nearly coincide, the median lies among them and their distances are kept.
        self.Z = X.astype(float)
        self.Z -= np.median(self.Z, axis=0)
        self.norms = np.einsum("ij,ij->i", self.Z, self.Z)
        self.rate = -0.5 / (bandwidth**2 * self._median()) if self.norms.any() else 0.0
        self.level = np.exp(-0.5 / bandwidth**2) if self.rate else 1.0
        self.diagonal = np.full(len(X), 1 - self.level)

    def fill(self, rows: slice, columns: slice, out: np.ndarray) -> None:
        """Write one tile."""
        np.exp(self.rate * self._squared_distances(rows, columns), out=out)
        out -= self.level

    def _squared_distances(self, rows: slice, columns: slice) -> np.ndarray:
        sizes = np.add.outer(self.norms[rows], self.norms[columns])
        squares = self.Z[rows] @ self.Z[columns].T
        squares *= -2
        squares += sizes
        sizes *= 1e-13  # what rounding can leave between equal samples
        np.putmask(squares, squares <= sizes, 0.0)
        return squares

    def _binned_pairs(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each non-zero squared distance once, with its bin. Positive floats sort as their bits."""
        lowest = (np.float64(8 * self.norms.max()).view(np.int64) >> _DROPPED_BITS) - _BINS + 1
        for rows, columns in tiles(len(self.Z)):
            squares = self._squared_distances(rows, columns)
            squares = np.triu(squares, 1) if rows == columns else squares
            squares = squares[squares > 0]
            yield squares, np.maximum((squares.view(np.int64) >> _DROPPED_BITS) - lowest, 0)

    def _median(self) -> float:
        """The exact median: one pass finds its bin, and another sorts what falls in that bin."""
        counts = np.zeros(_BINS, dtype=np.int64)
        for _, bins in self._binned_pairs():
            np.add.at(counts, bins, 1)
        ends = np.cumsum(counts, out=counts)
        middle = np.array([ends[-1] - 1, ends[-1]]) // 2
        low, high = np.searchsorted(ends, middle, side="right")
        found = [
            np.unique(squares[(bins >= low) & (bins <= high)], return_counts=True)
            for squares, bins in self._binned_pairs()
        ]
        values, repeats = (np.concatenate(part) for part in zip(*found, strict=True))
        order = np.argsort(values)
        ranks = np.cumsum(repeats[order]) + (ends[low - 1] if low else 0)
        return float(values[order][np.searchsorted(ranks, middle, side="right")].mean())
