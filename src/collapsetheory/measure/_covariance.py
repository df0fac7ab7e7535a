"""Covariances within and between two lists of layers, gathered batch by batch in float64."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from collapsetheory.measure._input import spans

MAX_BYTES = 4 * 2**30  # of one table of covariances
_STRIP = 2**16  # values converted at a time, so that they stay in the cache
_BLOCK = 2**22  # values multiplied at a time, if that is within _ROWS
_ROWS = (2048, 8192)
_PANEL = 2048

Layers = Sequence[np.ndarray]


def covariance_size(A: Layers, B: Layers) -> int:
    """The number of values that `Covariances` holds for these layers."""
    a, b = [X.shape[1] for X in A], [X.shape[1] for X in B]
    return sum(a) * sum(b) + sum(d * d for d in a + b)


class Side:
    """One list of layers, side by side, summed about a point near their mean.

    With `norms`, each layer gets one more column: the squared distance from that point.
    """

    def __init__(self, layers: Layers, norms: bool) -> None:
        self.norms = norms
        samples = [X[:: max(len(X) // 128, 1)].astype(float) for X in layers]
        self.origins = [X[0] + np.mean(X - X[0], axis=0) for X in samples]
        edges = list(accumulate((X.shape[1] + norms for X in layers), initial=0))
        self.columns = [slice(*edge) for edge in pairwise(edges)]
        self.totals = np.zeros(edges[-1])
        self.products = [np.zeros((c.stop - c.start,) * 2) for c in self.columns]
        rows = np.clip(_BLOCK // edges[-1], *_ROWS)
        self.block = np.empty((min(len(layers[0]), rows), edges[-1]))

    def add(self, layers: Layers, rows: slice) -> np.ndarray:
        """Count some rows, and return them as they were counted."""
        block = self.block[: rows.stop - rows.start]
        for i, X in enumerate(layers):
            own = block[:, self.columns[i]]
            for strip in spans(len(own), _STRIP // X.shape[1]):
                values = own[strip, : X.shape[1]]
                values[:] = X[rows][strip]
                values -= self.origins[i]
                if self.norms:
                    own[strip, -1] = np.einsum("ij,ij->i", values, values)
                self.totals[self.columns[i]] += np.ones(len(values)) @ own[strip]
            self.products[i] += own.T @ own
        return block


class Covariances:
    """Centred sums of products. Memory does not depend on the number of samples."""

    def __init__(self, A: Layers, B: Layers, *, norms: bool = False) -> None:
        first = Side(A, norms)
        self.sides = (first, first if B is A else Side(B, norms))
        self.products = np.zeros([len(side.totals) for side in self.sides])
        self.count = 0
        self.add(A, B)

    def add(self, A: Layers, B: Layers) -> None:
        """Count a batch."""
        first, second = self.sides
        for rows in spans(len(A[0]), len(first.block)):
            left = first.add(A, rows)
            right = left if second is first else second.add(B, rows)
            for panel in spans(left.shape[1], _PANEL):
                self.products[panel] += left[:, panel].T @ right
        self.count += len(A[0])

    def shift(self, side: int, i: int) -> np.ndarray:
        """The mean of a layer, less its origin."""
        return self.sides[side].totals[self.sides[side].columns[i]] / self.count

    def own(self, side: int, i: int) -> np.ndarray:
        """XᵀX of one centred layer."""
        shift = self.shift(side, i)
        return self.sides[side].products[i] - np.outer(self.count * shift, shift)

    def cross(self, i: int, j: int) -> np.ndarray:
        """XᵀY of centred layers, one from each side."""
        block = self.products[self.sides[0].columns[i], self.sides[1].columns[j]]
        return block - np.outer(self.count * self.shift(0, i), self.shift(1, j))
