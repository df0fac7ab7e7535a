"""Canonical correlations: the cosines of the angles between two layers' centred column spaces.

Throughout, `variance` is the share of a layer's variance whose principal components are kept, or
None to keep its whole space.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.checks import number, positive
from collapsetheory._core.rounding import DOUBLE, Matrix, Precision
from collapsetheory.measure._input import LayerFeatures
from collapsetheory.measure._similarity.covariances import (
    MOST_COVARIANCE_BYTES,
    Covariances,
    LayerSums,
    covariance_bytes,
)
from collapsetheory.measure._similarity.samples import PairedSamples, centred, on_both_sides
from collapsetheory.measure._similarity.variation import constant_reason
from collapsetheory.measure._undefined import UndefinedError

Directions: TypeAlias = Annotated[FloatArray, "feature", "direction"]
ByNeuron: TypeAlias = Annotated[FloatArray, "feature"]

_NULL = 1e-12  # a direction with less than this share of the largest variance does not count
_ILL = 1e-6  # below this share, whitening a covariance loses more than six digits


class Canonical(NamedTuple):
    """Canonical correlations, largest first, and the directions that attain them.

    Attributes:
        correlations: One for each dimension of the smaller of the two spaces.
        x_directions: Features × correlations. ``(X - X.mean(0)) @ x_directions`` has
            orthonormal columns, the canonical variables of X.
        y_directions: The same for Y.
    """

    correlations: Annotated[FloatArray, "direction"]
    x_directions: Directions
    y_directions: Directions


class ColumnSpace(NamedTuple):
    """What is kept of a centred layer Z, whose space has the orthonormal basis Q.

    Attributes:
        whitening: Q is ``Z @ whitening``.
        loadings: ZᵀQ.
        accurate: Whether the whitening kept enough digits.
    """

    name: str
    whitening: Directions
    loadings: Directions
    accurate: bool

    @property
    def rank(self) -> int:
        """The dimension of the space."""
        return int(self.whitening.shape[1])


class ColumnSpaces(NamedTuple):
    """The spaces of two lists of layers. ``basis_products(row, column)`` is QᵀQ′ of a pair."""

    sample_count: int
    first: Sequence[ColumnSpace]
    second: Sequence[ColumnSpace]
    basis_products: Callable[[int, int], Matrix]

    def overlap(self, row: int, column: int) -> Matrix:
        """QᵀQ′, whose singular values are the correlations, if the samples are enough to tell."""
        left = self.first[row]
        right = self.second[column]
        for space in (left, right):
            if space.rank == 0:
                raise UndefinedError(constant_reason(space.name))
        forced = left.rank + right.rank - (self.sample_count - 1)
        if forced > 0:
            raise UndefinedError(
                f"undefined: CCA needs more samples than the two ranks together, got "
                f"{self.sample_count:,} samples and ranks {left.rank:,} ({left.name}) and "
                f"{right.rank:,} ({right.name}), so {forced:,} of the correlations would be 1 for "
                "any data. Use more samples, or debiased CKA"
            )
        return self.basis_products(row, column)

    def canonical(self, row: int, column: int) -> Canonical:
        """The correlations and directions of one pair."""
        left, cosines, right = np.linalg.svd(self.overlap(row, column), full_matrices=False)
        return Canonical(
            np.minimum(cosines, 1.0),
            self.first[row].whitening @ left,
            self.second[column].whitening @ right.T,
        )

    def mean_correlation(self, row: int, column: int) -> float:
        """The mean of one pair's correlations."""
        cosines = np.linalg.svd(self.overlap(row, column), compute_uv=False)
        return float(np.minimum(cosines, 1.0).mean())


def check_variance(variance: float) -> None:
    """Raise unless a user's `variance` is a share above zero."""
    number("variance", positive("variance", variance), 0, 1)


def spaces_from_covariances(sums: Covariances, variance: float | None) -> ColumnSpaces:
    """Whiten each layer by its covariance."""
    whitened = partial(_space_from_sums, variance=variance)
    first, second = on_both_sides(whitened, sums.first, sums.second)

    def basis_products(row: int, column: int) -> Matrix:
        return first[row].whitening.T @ sums.cross(row, column) @ second[column].whitening

    return ColumnSpaces(sums.count, first, second, basis_products)


def spaces_from_samples(samples: PairedSamples, variance: float | None) -> ColumnSpaces:
    """Use covariances where they are small and keep enough digits, and explicit bases otherwise."""
    narrow = all(layer.width < samples.size for layer in samples.layers)
    if narrow and covariance_bytes(samples) <= MOST_COVARIANCE_BYTES:
        spaces = spaces_from_covariances(Covariances(samples), variance)
        if all(space.accurate for space in [*spaces.first, *spaces.second]):
            return spaces
    whitened = partial(_explicit_space, variance=variance)
    first, second = on_both_sides(whitened, samples.first, samples.second)

    def basis_products(row: int, column: int) -> Matrix:
        return first[row].basis.T @ second[column].basis

    return ColumnSpaces(
        samples.size,
        [each.space for each in first],
        [each.space for each in second],
        basis_products,
    )


class _ExplicitSpace(NamedTuple):
    space: ColumnSpace
    basis: Annotated[FloatArray, "sample", "direction"]


class _Neurons:
    """A layer's neurons: their spreads, and the errors that rounding gave them.

    Args:
        means: Each neuron's mean.
        squares: Its sum of squared differences from that, over `n` samples.
    """

    def __init__(self, means: ByNeuron, squares: ByNeuron, n: int, precision: Precision) -> None:
        self._squares = np.maximum(squares, 0.0)
        self._n = n
        self._exact = precision == DOUBLE
        self._errors = precision.errors(np.hypot(means, np.sqrt(self._squares / n)))

    def scales(self, variance: float | None) -> ByNeuron:
        """CCA ignores the neurons' scales, so it decides the rank without them. SVCCA does not.

        A neuron that varies only by rounding gets the scale 0.
        """
        if variance is not None:
            return np.ones(len(self._squares))
        alive = self._squares > self._n * self._errors**2
        return np.where(alive, self._squares, np.inf) ** -0.5

    def without_rounding(self, whitening: Directions) -> Directions:
        """Drop the directions in which rounding alone could give the whitened norm of 1."""
        if self._exact:
            return whitening
        # Independent errors of size 1 have a spectral norm near √samples + √features.
        spectral_norm = math.sqrt(self._n) + math.sqrt(len(self._errors))
        noise = spectral_norm * self._errors[:, None] * whitening
        if np.linalg.norm(noise) < 1:
            return whitening
        noise_shares, directions = np.linalg.eigh(noise.T @ noise)
        kept: Directions = whitening @ directions[:, noise_shares < 1]
        return kept


def _space_from_sums(sums: LayerSums, variance: float | None) -> ColumnSpace:
    scatter = sums.scatter()
    neurons = _Neurons(sums.origin + sums.shift, np.diag(scatter), sums.count, sums.precision)
    scales = neurons.scales(variance)
    values, vectors = _leading_eigenpairs(scatter * np.outer(scales, scales), variance)
    whitening = neurons.without_rounding(scales[:, None] * vectors / np.sqrt(values))
    accurate = len(values) == 0 or bool(values[-1] > _ILL * values[0])
    return ColumnSpace(sums.name, whitening, scatter @ whitening, accurate)


def _explicit_space(layer: LayerFeatures, variance: float | None) -> _ExplicitSpace:
    """Whiten from the smaller Gram matrix, then once more to restore the digits that this lost."""
    points = centred(layer.rows)
    n = len(points)
    squares = np.einsum("ij,ij->j", points, points)
    neurons = _Neurons(layer.rows[0] - points[0], squares, n, layer.precision)
    scales = neurons.scales(variance)
    scaled = points * scales if variance is None else points
    whitening: Directions
    if layer.width > n:
        values, vectors = _leading_eigenpairs(scaled @ scaled.T, variance)
        whitening = scaled.T @ (vectors / values)
    else:
        values, vectors = _leading_eigenpairs(scaled.T @ scaled, variance)
        whitening = vectors / np.sqrt(values)
    whitening *= scales[:, None]
    whitening = neurons.without_rounding(whitening)
    basis = points @ whitening
    correction = np.linalg.inv(np.linalg.cholesky(basis.T @ basis)).T
    basis = basis @ correction
    space = ColumnSpace(layer.name, whitening @ correction, points.T @ basis, accurate=True)
    return _ExplicitSpace(space, basis)


def _leading_eigenpairs(gram: Matrix, variance: float | None) -> tuple[FloatArray, Matrix]:
    """The fewest leading eigenvalues, and their eigenvectors, that hold the share `variance`."""
    rising_values, rising_vectors = np.linalg.eigh(gram)
    values = rising_values[::-1]
    kept = int(np.count_nonzero(values > _NULL * values[0]))
    if variance is not None and kept > 0:
        held = np.cumsum(values[:kept])
        kept = int(np.searchsorted(held, variance * held[-1] * (1 - _NULL))) + 1
    return values[:kept], np.ascontiguousarray(rising_vectors[:, ::-1][:, :kept])
