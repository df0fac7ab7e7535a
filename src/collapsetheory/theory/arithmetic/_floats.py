"""Floating-point arithmetic, on single numbers and on arrays of them alike."""

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.theory.arithmetic._number import Arithmetic, Number


def floats(value: Number) -> FloatArray:
    """Return a formula's result as a float64 array, which has no axes for a single number."""
    return np.asarray(value, dtype=float)


class Floats(Arithmetic):
    """numpy's float64."""

    def number(self, value: Number) -> Number:
        return floats(value)[()]

    def sqrt(self, value: Number) -> Number:
        return np.sqrt(floats(value))

    def log(self, value: Number) -> Number:
        return np.log(floats(value))

    def log1p(self, value: Number) -> Number:
        return np.log1p(floats(value))

    def exp(self, value: Number) -> Number:
        return np.exp(floats(value))

    def cos(self, value: Number) -> Number:
        return np.cos(floats(value))

    def acos(self, value: Number) -> Number:
        return np.acos(np.clip(floats(value), -1, 1))  # rounding can leave a cosine beyond 1


FLOAT = Floats()
