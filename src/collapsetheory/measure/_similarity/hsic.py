"""The Hilbert-Schmidt independence criterion of every pair of layers, up to a common factor.

For centred kernel matrices K and L it is ⟨K, L⟩. The debiased form leaves their diagonals out.
It comes from covariances, since ⟨XXᵀ, YYᵀ⟩ = ‖XᵀY‖², or from tiles of the kernels.
"""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple, TypeAlias, TypeVar

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.measure._similarity.covariances import Covariances, LayerSums, Scatter
from collapsetheory.measure._similarity.kernels import TILE_SIDE, TiledKernel, tiles
from collapsetheory.measure._similarity.samples import on_both_sides

LayerPairs: TypeAlias = Annotated[FloatArray, "layer", "layer"]
Sums = TypeVar("Sums", float, FloatArray)

_VANISHING = 1e-10  # an HSIC this far below the terms that cancelled in it is rounding error
_ENTRY_ERROR = 1e-13  # of an entry of a kernel matrix, relative to the level taken from it


class OwnHsic(NamedTuple):
    """A layer's HSIC with itself, and the size up to which that would be rounding error."""

    name: str
    value: float
    noise: float


class HsicTable(NamedTuple):
    """HSIC between two sides, and of each of their layers with itself."""

    cross: LayerPairs
    first: Sequence[OwnHsic]
    second: Sequence[OwnHsic]


def _unbiased(n: int, products: Sums, row_products: Sums, totals: Sums) -> Sums:
    """Song's estimator, from ⟨K, L⟩, ⟨K1, L1⟩ and ΣK ΣL of kernels without their diagonals."""
    return products - 2 / (n - 2) * row_products + totals / ((n - 1) * (n - 2))


class _Diagonal(NamedTuple):
    """The diagonal ‖x − mean‖² of a linear kernel.

    Attributes:
        weights: It is a constant plus this combination of the layer's columns.
        total: Its sum over the samples.
    """

    weights: Annotated[FloatArray, "column"]
    total: float


class _LinearLayer:
    """What one layer brings to every pair that it is in."""

    def __init__(self, sums: LayerSums) -> None:
        self._count = sums.count
        self._features = slice(sums.width)
        scatter = sums.scatter()
        self._diagonal = None
        if sums.norms:
            weights = np.append(-2 * sums.shift[self._features], 1.0)
            self._diagonal = _Diagonal(weights, float(np.diag(scatter)[self._features].sum()))
        biased = self._biased(self, scatter)
        self.own = OwnHsic(sums.name, self._corrected(self, scatter, biased), _VANISHING * biased)

    def hsic(self, other: "_LinearLayer", scatter: Scatter) -> float:
        """HSIC with another layer, from the products of their columns."""
        return self._corrected(other, scatter, self._biased(other, scatter))

    def _biased(self, other: "_LinearLayer", scatter: Scatter) -> float:
        of_features = scatter[self._features, other._features]
        return float(np.vecdot(of_features, of_features).sum())

    def _corrected(self, other: "_LinearLayer", scatter: Scatter, biased: float) -> float:
        if self._diagonal is None or other._diagonal is None:
            return biased
        totals = self._diagonal.total * other._diagonal.total
        centred_product = float(self._diagonal.weights @ scatter @ other._diagonal.weights)
        diagonal_product = centred_product + totals / self._count
        # The rows of a centred kernel sum to zero, so without the diagonal they sum to minus it.
        return _unbiased(self._count, biased - diagonal_product, diagonal_product, totals)


def hsic_from_covariances(sums: Covariances) -> HsicTable:
    """HSIC of the linear kernel. It is debiased if `sums` has the columns of squared norms."""
    first, second = on_both_sides(_LinearLayer, sums.first, sums.second)
    cross = np.empty((len(first), len(second)))
    for row, column in np.ndindex(cross.shape):
        cross[row, column] = first[row].hsic(second[column], sums.cross(row, column))
    return HsicTable(cross, [layer.own for layer in first], [layer.own for layer in second])


def hsic_from_tiles(
    kernels: Sequence[TiledKernel], names: Sequence[str], debiased: bool
) -> tuple[LayerPairs, list[OwnHsic]]:
    """HSIC of every pair of these kernels, and of each with itself."""
    diagonals = np.array([kernel.diagonal for kernel in kernels])
    n = diagonals.shape[1]
    products, row_sums = _off_diagonal_sums(kernels)
    if not debiased:
        products += diagonals @ diagonals.T
        row_sums += diagonals
    row_products = row_sums @ row_sums.T
    totals = np.outer(row_sums.sum(axis=1), row_sums.sum(axis=1))
    if debiased:
        hsic = _unbiased(n, products, row_products, totals)
    else:
        hsic = products - 2 / n * row_products + totals / n**2
    own = []
    for index, (name, kernel) in enumerate(zip(names, kernels, strict=True)):
        noise = _VANISHING * products[index, index] + (_ENTRY_ERROR * n * kernel.level) ** 2
        own.append(OwnHsic(name, float(hsic[index, index]), float(noise)))
    return hsic, own


def _off_diagonal_sums(
    kernels: Sequence[TiledKernel],
) -> tuple[LayerPairs, Annotated[FloatArray, "layer", "sample"]]:
    """⟨K, L⟩ of every pair and the row sums K1, without the diagonals, which can dwarf the rest.

    Each layer's tile is computed once, and one product then serves every pair of layers.
    """
    count = len(kernels)
    n = len(kernels[0].diagonal)
    all_centred = all(kernel.is_centred for kernel in kernels)
    products = np.zeros((count, count))
    row_sums = np.zeros((count, n))
    space = np.empty(count * min(n, TILE_SIDE) ** 2)
    for rows, columns in tiles(n):
        shape = (count, rows.stop - rows.start, columns.stop - columns.start)
        stack = space[: math.prod(shape)].reshape(shape)
        for kernel, tile in zip(kernels, stack, strict=True):
            kernel.fill(rows, columns, tile)
            if rows == columns:
                np.fill_diagonal(tile, 0.0)
        flat = stack.reshape(count, -1)
        copies = 1 if rows == columns else 2  # a tile above the diagonal has its mirror below
        products += copies * (flat @ flat.T)
        if not all_centred:
            row_sums[:, rows] += stack.sum(axis=2)
            if rows != columns:
                row_sums[:, columns] += stack.sum(axis=1)
    if all_centred:
        row_sums -= [kernel.diagonal for kernel in kernels]
    return products, row_sums
