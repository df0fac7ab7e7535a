"""The Gram matrices of the class means, and the short cut to singular values that they offer.

Their eigenvalues take less than half the time of an SVD. But each is off by up to about ε σ₁², so
the relative error of σ grows as (σ₁/σ)². The short cut is taken only where that is harmless.
"""

from functools import cached_property

import numpy as np

from collapsetheory._core.ranks import rank_of
from collapsetheory._core.rounding import Matrix
from collapsetheory.measure._collapse.classes import (
    CLASSES_IN_A_PRODUCT,
    ClassStatistics,
    ClassValues,
    MeanSpan,
)
from collapsetheory.measure._spans import spans

_SHORTEST_SIDE = 128  # the SVD of smaller means is quick enough
# Measures divide by singular values down to the tolerance. At this one, ten digits are left.
_LEAST_TOLERANCE = 1e-3
# Eigenvalues are told apart, from each other or from zero, if they differ by this share of σ₁².
# A singular value is then off by less than 10⁻¹⁰ σ₁.
_RESOLVED = 1e-11


class Grams:
    """Of MMᵀ and MᵀM, which have the same nonzero eigenvalues, the smaller: MMᵀ on a tie."""

    def __init__(self, classes: ClassStatistics, tolerance: float) -> None:
        self._classes = classes
        self._tolerance = tolerance
        self._is_by_feature = classes.width < classes.K
        self._may_cut_short = (
            min(classes.K, classes.width) >= _SHORTEST_SIDE and tolerance >= _LEAST_TOLERANCE
        )

    @cached_property
    def centred(self) -> Matrix:
        """Of the centred means M̄."""
        classes = self._classes
        if not self._is_by_feature:
            means = classes.centred(slice(None))
            return means @ means.T
        first, *others = spans(classes.K, CLASSES_IN_A_PRODUCT)
        gram = self._centred_part(first)
        for block in others:
            gram += self._centred_part(block)
        return gram

    @cached_property
    def uncentred(self) -> Matrix:
        """Of the uncentred means M. It shares the product if it can, as MᵀM = M̄ᵀM̄ + Kμμᵀ."""
        classes = self._classes
        if not self._is_by_feature:
            return classes.means @ classes.means.T
        gram: Matrix = np.outer(classes.K * classes.global_mean, classes.global_mean)
        gram += self.centred
        return gram

    def spectrum(self) -> ClassValues:
        """`ClassStatistics.spectrum`, by the short cut if no singular value is near zero."""
        classes = self._classes
        if self._may_cut_short:
            squares = np.linalg.eigvalsh(self.uncentred)[::-1]
            if squares[-1] > max(_RESOLVED * squares[0], classes.noise_reach**2):
                return np.concatenate([np.sqrt(squares), np.zeros(classes.K - len(squares))])
        return classes.spectrum

    def span(self) -> MeanSpan:
        """`ClassStatistics.span`, without the spreads that are within the tolerance of zero."""
        self._classes.check_distinct()
        span = self._span_by_short_cut() if self._may_cut_short else None
        return self._classes.span.leading(self._tolerance) if span is None else span

    def _span_by_short_cut(self) -> MeanSpan | None:
        """None unless the spreads that count stand clear of the others, and of rounding."""
        rising, vectors = np.linalg.eigh(self.centred)
        squares = np.append(np.maximum(rising[::-1], 0.0), 0.0)
        rank = max(int(rank_of(np.sqrt(squares), self._tolerance)), 1)
        spreads = np.sqrt(squares[:rank])
        gap = squares[rank - 1] - squares[rank]
        if gap <= _RESOLVED * squares[0] or spreads[-1] <= self._classes.noise_reach:
            return None
        vectors = np.ascontiguousarray(vectors[:, ::-1][:, :rank])
        if self._is_by_feature:
            return MeanSpan(spreads, vectors)
        return MeanSpan(spreads, self._classes.centred(slice(None)).T @ vectors / spreads)

    def _centred_part(self, block: slice) -> Matrix:
        means = self._classes.centred(block)
        return means.T @ means
