"""Integer arithmetic on a network's matrices."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from collapsetheory._core.errors import InputError
from collapsetheory.theory._arithmetic import intervals

_POLYNOMIAL_WORK = 5 * 10**9  # K^4 times the bits of a Gram entry: about a second


class IntegerNetwork:
    """M1, W1, ..., W_{L-1}, each multiplied by the power of two that makes its entries integers."""

    def __init__(self, matrices: Sequence[np.ndarray]) -> None:
        from flint import fmpz_mat

        self.matrices, self.shift, self.K = [], 0, matrices[0].shape[1]
        for matrix in matrices:
            ratios = [x.as_integer_ratio() for x in matrix.ravel().tolist()]
            scale = max(denominator for _, denominator in ratios)
            entries = [numerator * (scale // denominator) for numerator, denominator in ratios]
            self.matrices.append(fmpz_mat(len(matrix), matrix.shape[1], entries))
            self.shift += scale.bit_length() - 1
        self.norms = [int(sum(x * x for x in matrix.entries())) for matrix in self.matrices]

    @cached_property
    def gram(self) -> Any:
        """The Gram matrix of the last class means."""
        from flint import fmpz_mat

        means, *weights = self.matrices
        for W in weights:
            means = fmpz_mat(W.nrows(), self.K, [x if x > 0 else 0 for x in (W * means).entries()])
        return means.transpose() * means

    @cached_property
    def _polynomial(self) -> Any:
        return self.gram.charpoly()

    @cached_property
    def _bits(self) -> int:
        return max(self.gram[i, i].bit_length() for i in range(self.K))

    def eigenvalues(self, bits: int) -> list[tuple[Fraction, int]]:
        """The Gram matrix's eigenvalues to a relative 2^-bits, with their multiplicities."""
        with intervals(bits):
            return [(_midpoint(x.real), count) for x, count in self._polynomial.complex_roots()]

    def inverse_trace(self, bits: int) -> tuple[Fraction, Fraction]:
        """The trace of the inverse Gram matrix, and a bound on its error (0 unless large)."""
        if self.K**4 * self._bits > _POLYNOMIAL_WORK:
            return self.enclosures(bits)[0]
        determinant, minors = map(int, self._polynomial.coeffs()[:2])
        if not determinant:
            raise _singular()
        return Fraction(-minors, determinant), Fraction(0)

    def enclosures(self, bits: int) -> list[tuple[Fraction, Fraction]]:
        """The trace and the sum of G's inverse, each with a bound on its error.

        For any Y, with R = I - GY, the inverse is Y + G^-1 R. As G^-1 is positive definite, the
        trace of the last term is at most ||R|| tr G^-1. Only the guess Y is inexact.
        """
        from flint import arb_mat, fmpz_mat

        K, unit = self.K, 2 ** (self._bits + bits)
        identity = fmpz_mat(K, K, np.eye(K, dtype=int).ravel().tolist())
        with intervals(bits):
            try:
                guess = arb_mat(self.gram).solve(arb_mat(identity), algorithm="approx")
            except ZeroDivisionError:
                raise _singular() from None
            Y = fmpz_mat(K, K, [int(_midpoint(x) * unit) for x in guess.entries()])
        squares = sum(x * x for x in (unit * identity - self.gram * Y).entries())
        residual = Fraction(math.isqrt(int(squares)) + 1, unit)
        if residual > 1e-12:
            raise _singular()
        trace = Fraction(int(sum(Y[i, i] for i in range(K))), unit)
        error = trace * residual / (1 - residual)
        return [(trace, error), (Fraction(int(sum(Y.entries())), unit), K * error)]


def _singular() -> InputError:
    return InputError("the last class means must have rank K, and these are singular or nearly so")


def _midpoint(ball: Any) -> Fraction:
    mantissa, exponent = ball.mid().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def rounded(factors: Sequence[np.ndarray], bits: int) -> list[np.ndarray]:
    """Scale each factor until its largest entry is 2^bits, round it and cancel common factors."""
    integers = [np.rint(x / np.abs(x).max() * 2**bits).astype(np.int64) for x in factors]
    return [x // np.gcd.reduce(x, axis=None) for x in integers]
