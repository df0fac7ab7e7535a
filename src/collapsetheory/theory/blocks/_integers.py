"""Exact arithmetic on a network's matrices, on which witnesses and certificates rest."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory._core.errors import InputError
from collapsetheory.theory.arithmetic import flint_precision

if TYPE_CHECKING:
    from flint import arb, fmpz_mat, fmpz_poly

# Integers of any size, or floats. A float stands for the fraction that it stores.
ExactMatrix: TypeAlias = Annotated[NDArray[np.integer | np.floating | np.object_], "row", "column"]

_MOST_POLYNOMIAL_WORK = 5 * 10**9  # K⁴ times the bits of a Gram entry: about a second
_MOST_RESIDUAL = 1e-12  # of an approximate inverse; more means that the matrix is nearly singular
_SINGULAR = "the last class means must have rank K, and these are singular or nearly so"


class Enclosure(NamedTuple):
    """A number that is certain to be within `error` of `centre`."""

    centre: Fraction
    error: Fraction


class InverseSums(NamedTuple):
    """Two sums over the inverse Gram matrix."""

    trace: Enclosure
    mass: Enclosure  # of all its entries


class IntegerNetwork:
    """M1, W1, ..., W_{L-1}, each multiplied by the power of two that makes its entries integers.

    Attributes:
        shift: The sum of the exponents of those powers.
        norms: The squared Frobenius norm of each integer matrix.
    """

    def __init__(self, matrices: Sequence[ExactMatrix]) -> None:
        from flint import fmpz_mat

        self.K: int = matrices[0].shape[1]
        self.shift = 0
        self.norms: list[int] = []
        self._matrices: list[fmpz_mat] = []
        for matrix in matrices:
            ratios = [entry.as_integer_ratio() for entry in matrix.ravel().tolist()]
            scale = max(denominator for _, denominator in ratios)
            entries = [numerator * (scale // denominator) for numerator, denominator in ratios]
            self.shift += scale.bit_length() - 1
            self.norms.append(sum(entry * entry for entry in entries))
            self._matrices.append(fmpz_mat(len(matrix), matrix.shape[1], entries))

    def eigenvalues(self, bits: int) -> list[tuple[Fraction, int]]:
        """Return the Gram matrix's eigenvalues, to a relative 2^-bits, with multiplicities."""
        with flint_precision(bits):
            roots = self._polynomial.complex_roots()
            # flint's stub omits the multiplicities that come with the roots.
            return [(_midpoint(root.real), count) for root, count in roots]  # type: ignore

    def inverse_trace(self, bits: int) -> Enclosure:
        """Return the trace of the inverse Gram matrix: exactly, unless the network is large."""
        if self.K**4 * self._entry_bits > _MOST_POLYNOMIAL_WORK:
            return self.inverse_sums(bits).trace
        determinant, minors = map(int, self._polynomial.coeffs()[:2])
        if not determinant:
            raise InputError(_SINGULAR)
        return Enclosure(Fraction(-minors, determinant), Fraction(0))

    def inverse_sums(self, bits: int) -> InverseSums:
        """Enclose the trace and the sum of the inverse of the Gram matrix G.

        For any guess Y, with R = I - GY, the inverse is Y + G⁻¹R. As G⁻¹ is positive definite, the
        trace of the last term is at most ‖R‖ tr G⁻¹, and its sum at most K times that. Only the
        guess is inexact.
        """
        from flint import arb_mat, fmpz_mat

        K = self.K
        unit = 2 ** (self._entry_bits + bits)  # the guess is held as integer multiples of 1/unit
        identity = fmpz_mat(K, K, np.eye(K, dtype=int).ravel().tolist())
        with flint_precision(bits):
            try:
                inverse = arb_mat(self._gram).solve(arb_mat(identity), algorithm="approx")
            except ZeroDivisionError:
                raise InputError(_SINGULAR) from None
            guess = fmpz_mat(K, K, [int(_midpoint(entry) * unit) for entry in inverse.entries()])

        residuals = (unit * identity - self._gram * guess).entries()
        squared_norm = int(sum(entry * entry for entry in residuals))
        residual = Fraction(math.isqrt(squared_norm) + 1, unit)
        if residual > _MOST_RESIDUAL:
            raise InputError(_SINGULAR)
        trace = Fraction(int(sum(guess[k, k] for k in range(K))), unit)
        mass = Fraction(int(sum(guess.entries())), unit)
        error = trace * residual / (1 - residual)
        return InverseSums(Enclosure(trace, error), Enclosure(mass, K * error))

    @cached_property
    def _gram(self) -> "fmpz_mat":
        """The Gram matrix of the last class means."""
        from flint import fmpz_mat

        means, *weights = self._matrices
        for W in weights:
            rectified = [entry if entry > 0 else 0 for entry in (W * means).entries()]
            means = fmpz_mat(W.nrows(), self.K, rectified)
        return means.transpose() * means

    @cached_property
    def _polynomial(self) -> "fmpz_poly":
        return self._gram.charpoly()

    @cached_property
    def _entry_bits(self) -> int:
        return max(self._gram[k, k].bit_length() for k in range(self.K))


def rounded(factors: Sequence[FloatArray], bits: int) -> list[IntArray]:
    """Scale each factor until its largest entry is 2^bits, round it, and cancel common divisors.

    Examples:
        >>> rounded([np.array([[0.3, -0.15]])], bits=8)
        [array([[ 2, -1]])]
    """
    found = []
    for factor in factors:
        integers = np.rint(factor / np.abs(factor).max() * 2**bits).astype(np.int64)
        found.append(integers // np.gcd.reduce(integers, axis=None))
    return found


def _midpoint(ball: "arb") -> Fraction:
    mantissa, exponent = ball.mid().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)
