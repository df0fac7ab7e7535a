"""Canonical correlations: the cosines of the angles between two layers' centred column spaces."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from collapsetheory._core.rounding import DOUBLE, Precision
from collapsetheory.measure._covariance import MAX_BYTES, Covariances, Layers, covariance_size
from collapsetheory.measure._hsic import constant
from collapsetheory.measure._input import UndefinedError, centred

_NULL = 1e-12  # a direction with less than this share of the largest variance does not count
_ILL = 1e-6  # below this share, whitening a covariance loses more than six digits
_DEAD = 1e-15  # a neuron whose spread is this share of its mean varies only by rounding


class Canonical(NamedTuple):
    """Canonical correlations, largest first, and the directions that attain them.

    Attributes:
        correlations: One for each dimension of the smaller of the two spaces.
        x_directions: Features × correlations. ``(X - X.mean(0)) @ x_directions`` has
            orthonormal columns, the canonical variables of X.
        y_directions: The same for Y.
    """

    correlations: np.ndarray
    x_directions: np.ndarray
    y_directions: np.ndarray


class Space(NamedTuple):
    """What is kept of a centred layer Z: ``Q = Z @ whitening`` is an orthonormal basis of it."""

    whitening: np.ndarray
    loadings: np.ndarray  # ZᵀQ
    weakest: float  # the least variance kept, over the largest


class Spaces(NamedTuple):
    """The spaces of two lists of layers; ``overlap(i, j)`` is QᵀQ′."""

    samples: int
    sides: Sequence[Sequence[Space]]
    overlap: Callable[[int, int], np.ndarray]

    def checked_overlap(self, i: int, j: int, names: Sequence[str]) -> np.ndarray:
        """The overlap, unless a layer is constant or the samples are too few for it to tell."""
        ranks = [self.sides[0][i].whitening.shape[1], self.sides[1][j].whitening.shape[1]]
        if 0 in ranks:
            raise UndefinedError(constant(names[ranks.index(0)]))
        if (forced := sum(ranks) - (self.samples - 1)) > 0:
            raise UndefinedError(
                f"undefined: CCA needs more samples than the two ranks together, got "
                f"{self.samples:,} samples and ranks {ranks[0]:,} ({names[0]}) and {ranks[1]:,} "
                f"({names[1]}), so {forced:,} of the correlations would be 1 for any data. "
                "Use more samples, or debiased CKA"
            )
        return self.overlap(i, j)

    def canonical(self, i: int, j: int, names: Sequence[str]) -> Canonical:
        """The correlations and directions of one pair."""
        U, s, Vt = np.linalg.svd(self.checked_overlap(i, j, names), full_matrices=False)
        first, second = self.sides[0][i], self.sides[1][j]
        return Canonical(np.minimum(s, 1.0), first.whitening @ U, second.whitening @ Vt.T)

    def mean(self, i: int, j: int, names: Sequence[str]) -> float:
        """The mean correlation of one pair."""
        s = np.linalg.svd(self.checked_overlap(i, j, names), compute_uv=False)
        return float(np.minimum(s, 1.0).mean())

    def weighted_mean(self, i: int, j: int, names: Sequence[str]) -> float:
        """The mean, weighted by each canonical variable's overlap with the first's neurons."""
        U, s, _ = np.linalg.svd(self.checked_overlap(i, j, names), full_matrices=False)
        weights = np.abs(self.sides[0][i].loadings @ U).sum(axis=0)
        return float(np.average(np.minimum(s, 1.0), weights=weights))


def from_covariances(
    sums: Covariances, variance: float | None, precisions: Sequence[Sequence[Precision]]
) -> Spaces:
    """Whiten by covariances. `variance` is SVCCA's threshold, or None to keep the whole space."""

    def space(side: int, i: int) -> Space:
        scatter = sums.own(side, i)
        scale = _scales(np.diag(scatter), sums.sides[side].origins[i], sums.count, variance)
        values, vectors = _leading(scatter * np.outer(scale, scale), variance)
        whitening = scale[:, None] * vectors / np.sqrt(values)
        sizes = np.hypot(
            sums.sides[side].origins[i], np.sqrt(np.diag(scatter).clip(0) / sums.count)
        )
        whitening = _above_rounding(whitening, precisions[side][i], sizes, sums.count)
        weakest = values[-1] / values[0] if len(values) else 1.0
        return Space(whitening, scatter @ whitening, weakest)

    A, B = ([space(side, i) for i in range(len(sums.sides[side].columns))] for side in (0, 1))
    return Spaces(
        sums.count, (A, B), lambda i, j: A[i].whitening.T @ sums.cross(i, j) @ B[j].whitening
    )


def from_samples(
    A: Layers, B: Layers, variance: float | None, precisions: Sequence[Sequence[Precision]]
) -> Spaces:
    """Use covariances where they are small and keep enough digits, and explicit bases otherwise."""
    n = len(A[0])
    if max(X.shape[1] for X in [*A, *B]) < n and 8 * covariance_size(A, B) <= MAX_BYTES:
        spaces = from_covariances(Covariances(A, B), variance, precisions)
        if all(space.weakest > _ILL for side in spaces.sides for space in side):
            return spaces
    first = [_orthonormal(X, variance, p) for X, p in zip(A, precisions[0], strict=True)]
    second = (
        first
        if B is A
        else [_orthonormal(X, variance, p) for X, p in zip(B, precisions[1], strict=True)]
    )
    sides = [[space for space, _ in side] for side in (first, second)]
    return Spaces(n, sides, lambda i, j: first[i][1].T @ second[j][1])


def _orthonormal(
    X: np.ndarray, variance: float | None, precision: Precision
) -> tuple[Space, np.ndarray]:
    """Whiten from the smaller Gram matrix, then once more to restore the digits that this lost."""
    Z = centred(X)
    scale = _scales(np.einsum("ij,ij->j", Z, Z), X[0].astype(float), len(X), variance)
    scaled = Z * scale if variance is None else Z
    wide = Z.shape[1] > len(Z)
    values, vectors = _leading(scaled @ scaled.T if wide else scaled.T @ scaled, variance)
    whitening = scaled.T @ (vectors / values) if wide else vectors / np.sqrt(values)
    whitening *= scale[:, None]
    sizes = np.sqrt(np.einsum("ij,ij->j", X, X, dtype=float) / len(X))
    whitening = _above_rounding(whitening, precision, sizes, len(X))
    Q = Z @ whitening
    correction = np.linalg.inv(np.linalg.cholesky(Q.T @ Q)).T
    Q = Q @ correction
    return Space(whitening @ correction, Z.T @ Q, 1.0), Q


def _above_rounding(
    whitening: np.ndarray, precision: Precision, sizes: np.ndarray, n: int
) -> np.ndarray:
    noise = precision.errors(sizes)[:, None] * whitening * (n**0.5 + len(sizes) ** 0.5)
    if precision == DOUBLE or np.linalg.norm(noise) < 1:
        return whitening
    shares, directions = np.linalg.eigh(noise.T @ noise)
    return whitening @ directions[:, shares < 1]


def _scales(squares: np.ndarray, level: np.ndarray, n: int, variance: float | None) -> np.ndarray:
    """CCA ignores the neurons' scales, so it decides the rank without them. SVCCA does not."""
    if variance is not None:
        return np.ones(len(squares))
    return np.where(squares > n * (_DEAD * level) ** 2, squares, np.inf) ** -0.5


def _leading(gram: np.ndarray, variance: float | None) -> tuple[np.ndarray, np.ndarray]:
    """The fewest leading eigenvalues and eigenvectors that hold this share of the variance."""
    values, vectors = np.linalg.eigh(gram)
    values, vectors = values[::-1], vectors[:, ::-1]
    kept = int(np.sum(values > _NULL * values[0]))
    if variance is not None and kept:
        held = np.cumsum(values[:kept])
        kept = int(np.searchsorted(held, variance * held[-1] * (1 - _NULL))) + 1
    return values[:kept], np.ascontiguousarray(vectors[:, :kept])
