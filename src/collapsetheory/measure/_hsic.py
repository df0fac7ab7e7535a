"""Centred kernel alignment of every pair of layers, in feature space or from kernel tiles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from collapsetheory.measure._covariance import MAX_BYTES, Covariances, Layers, covariance_size
from collapsetheory.measure._kernels import Gaussian, Linear, tiles

_VANISHING = 1e-10  # an HSIC this far below the terms that cancelled in it is rounding error


class Hsic(NamedTuple):
    """HSIC up to a common factor: of each pair, and of each layer of each side with itself."""

    cross: np.ndarray
    own: tuple[np.ndarray, np.ndarray]
    noise: tuple[np.ndarray, np.ndarray]  # the rounding error of `own`; 0 for a constant layer

    def alignment(self, names: Sequence[Sequence[str]]) -> tuple[np.ndarray, list[str]]:
        """CKA, with NaN where it is undefined, and the reason for each such layer."""
        norms, reasons = [], []
        for side, own, noise in zip(names, self.own, self.noise, strict=True):
            defined = own > noise
            norms.append(np.sqrt(np.where(defined, own, np.nan)))
            reasons += [
                f"undefined: the debiased norm of {side[i]} is zero, as when all its samples "
                "are equally far apart or all but one are equal"
                if noise[i] > 0
                else constant(side[i])
                for i in np.flatnonzero(~defined).tolist()
            ]
        return np.clip(self.cross / np.outer(*norms), -1.0, 1.0), reasons


def constant(name: str) -> str:
    """Why a constant layer has no similarity."""
    return f"undefined: {name} is the same for every sample"


def linear(A: Layers, B: Layers, debiased: bool) -> Hsic:
    """HSIC of the linear kernel, by whichever route takes fewer operations."""
    n, a, b = len(A[0]), [X.shape[1] for X in A], [X.shape[1] for X in B]
    widths = a if B is A else a + b
    by_features = 2 * sum(a) * sum(b) + sum(d * d for d in widths)
    by_tiles = n * (sum(widths) + 4 * len(a) * len(b) + 16 * len(widths))
    if by_features < by_tiles and 8 * covariance_size(A, B) <= MAX_BYTES:
        return from_covariances(Covariances(A, B, norms=debiased))
    return _from_tiles([Linear(X) for X in _both(A, B)], len(A), len(B), debiased)


def gaussian(A: Layers, B: Layers, debiased: bool, bandwidth: float) -> Hsic:
    """HSIC of the Gaussian kernel."""
    return _from_tiles([Gaussian(X, bandwidth) for X in _both(A, B)], len(A), len(B), debiased)


def _both(A: Layers, B: Layers) -> Layers:
    return A if B is A else [*A, *B]


def _debiased(n: int, products: np.ndarray, rows: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Song's estimator, from ⟨K, L⟩, ⟨K1, L1⟩ and ΣK ΣL of kernels without their diagonals."""
    return products - 2 / (n - 2) * rows + totals / ((n - 1) * (n - 2))


def from_covariances(sums: Covariances) -> Hsic:
    """⟨K, L⟩ = ‖XᵀY‖². It is debiased if `sums` has the column of squared norms."""
    n, debiased = sums.count, sums.sides[0].norms
    features = slice(-1 if debiased else None)

    def norm_of(side: int, i: int, own: np.ndarray) -> tuple[np.ndarray, float]:
        """‖x − mean‖² is a constant plus this combination of the columns; and its sum."""
        return np.append(-2 * sums.shift(side, i)[:-1], 1.0), float(np.trace(own[:-1, :-1]))

    def hsic(C: np.ndarray, x: tuple, y: tuple) -> tuple[float, float]:
        biased = np.einsum("ij,ij->", C[features, features], C[features, features])
        if not debiased:
            return biased, biased
        totals = x[1] * y[1]
        diagonals = x[0] @ C @ y[0] + totals / n
        return float(_debiased(n, biased - diagonals, diagonals, totals)), biased

    norms: list[list[tuple]] = [[], []]
    selves: list[list[tuple]] = [[], []]
    for side in (0, 1):
        for i in range(len(sums.sides[side].columns)):
            own = sums.own(side, i)
            norms[side].append(norm_of(side, i, own))
            selves[side].append(hsic(own, norms[side][i], norms[side][i]))
    cross = [
        [hsic(sums.cross(i, j), x, y)[0] for j, y in enumerate(norms[1])]
        for i, x in enumerate(norms[0])
    ]
    first, second = np.transpose(selves[0]), np.transpose(selves[1])
    return Hsic(
        np.array(cross), (first[0], second[0]), (_VANISHING * first[1], _VANISHING * second[1])
    )


def _from_tiles(kernels: Sequence[Linear | Gaussian], a: int, b: int, debiased: bool) -> Hsic:
    """Compute each layer's tile once; one product then serves every pair of layers.

    The first `a` kernels are compared with the last `b`. The diagonals are kept apart, since they
    can dwarf everything else.
    """
    count, n = len(kernels), len(kernels[0].diagonal)
    products, row_sums = np.zeros((count, count)), np.zeros((count, n))
    space = np.empty(count * max((r.stop - r.start) ** 2 for r, c in tiles(n) if r == c))
    for rows, columns in tiles(n):
        shape = (count, rows.stop - rows.start, columns.stop - columns.start)
        stack = space[: np.prod(shape)].reshape(shape)
        for kernel, tile in zip(kernels, stack, strict=True):
            kernel.fill(rows, columns, tile)
        flat = stack.reshape(count, -1)
        if rows == columns:
            flat[:, :: shape[1] + 1] = 0.0
        products += (1 if rows == columns else 2) * (flat @ flat.T)
        if isinstance(kernels[0], Gaussian):
            row_sums[:, rows] += stack.sum(axis=2)
            if rows != columns:
                row_sums[:, columns] += stack.sum(axis=1)

    diagonals = np.array([kernel.diagonal for kernel in kernels])
    if isinstance(kernels[0], Linear):
        row_sums = -diagonals
    if not debiased:
        products, row_sums = products + diagonals @ diagonals.T, row_sums + diagonals
    row_products, totals = row_sums @ row_sums.T, np.outer(*[row_sums.sum(axis=1)] * 2)
    if debiased:
        hsic = _debiased(n, products, row_products, totals)
    else:
        hsic = products - 2 / n * row_products + totals / n**2
    levels = np.array([kernel.level for kernel in kernels]) * diagonals.any(axis=1)
    own, noise = np.diag(hsic), _VANISHING * np.diag(products) + (1e-13 * n * levels) ** 2
    return Hsic(hsic[:a, -b:], (own[:a], own[-b:]), (noise[:a], noise[-b:]))
