"""How coarsely a user's numbers were rounded, judged from the numbers and not from their type."""

import numpy as np

from collapsetheory._core.arrays import FloatArray

_BINARY_DIGITS = (8, 11, 24)  # of bfloat16, float16 and float32
_DECIMAL_DIGITS = range(4, 13)  # of text files; shorter numbers are taken as exact
# Rounding moves a singular value by up to a few units in the last place of the largest.
_BINARY_UNITS, _DECIMAL_UNITS = 8, 1


def relative_rounding(matrix: FloatArray) -> float:
    """Return the share of a matrix's largest singular value that its rounding can explain.

    It is 0 for integers, for short numbers such as 0.25, and for all the digits of a float64.

    Examples:
        >>> thirds = np.array([[1 / 3, 2 / 3]])
        >>> relative_rounding(thirds), relative_rounding(thirds.round(6))
        (0.0, 1e-05)
    """
    entries = np.abs(matrix[matrix != 0])
    if (entries % 1 == 0).all():
        return 0.0
    mantissas = 10 ** (np.log10(entries) % 1)  # from 1 to 10
    if _mostly_fit(mantissas, _DECIMAL_DIGITS.start - 1):
        return 0.0
    for digits in _BINARY_DIGITS:
        if (np.ldexp(np.frexp(entries)[0], digits) % 1 == 0).all():
            return _BINARY_UNITS * 2.0**-digits
    for digits in _DECIMAL_DIGITS:
        if _mostly_fit(mantissas, digits):
            return _DECIMAL_UNITS / 10.0 ** (digits - 1)
    return 0.0


def _mostly_fit(mantissas: FloatArray, digits: int) -> bool:
    """Whether over half of the numbers end within `digits` decimal digits."""
    error_of_the_logarithm = 1e-13
    excess = np.abs(mantissas - mantissas.round(digits - 1))
    return bool(np.mean(excess < error_of_the_logarithm) > 1 / 2)
