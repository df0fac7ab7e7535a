"""Which singular values of a matrix are only the rounding of the type that it came in."""

from typing import NamedTuple

import numpy as np

_SINGLE = float(np.finfo(np.float32).eps)
_ARITHMETIC = 4 * _SINGLE  # of a layer's sums, which half precision also takes in float32


class Precision(NamedTuple):
    """A type's spacing at 1, and the size below which its spacing stops shrinking."""

    eps: float
    tiny: float

    @property
    def half(self) -> bool:
        """Whether the type is narrower than float32."""
        return self.eps > _SINGLE


DOUBLE = Precision(float(np.finfo(float).eps), float(np.finfo(float).tiny))


class Rounding:
    """The likely error of each entry of a matrix whose rows are samples, or means of samples.

    Args:
        precision: Of the samples. The error is for float32 and narrower types.
        squares: The mean square of the samples behind each entry.
        ties: The share of those samples that are equal. Their errors do not average out.
    """

    def __init__(
        self, precision: Precision, squares: np.ndarray, ties: np.ndarray | float = 1.0
    ) -> None:
        squares = np.maximum(squares, precision.tiny**2)
        self.errors = _ARITHMETIC * np.sqrt(squares + squares.mean(axis=1, keepdims=True))
        self.errors += precision.eps / 2 * np.sqrt(squares * ties)
        # In units of each column's error, so that one large neuron does not hide the others.
        self.units = self.errors.max(axis=0)
        # Independent errors have a spectral norm near their longest row plus longest column.
        self.floor = sum(np.linalg.norm(self.errors / self.units, axis=a).max() for a in (0, 1))

    def rank(self, M: np.ndarray) -> int:
        """The number of singular values of M that these errors cannot explain."""
        return int(np.sum(np.linalg.svd(M / self.units, compute_uv=False) > self.floor))

    def explains(self, M: np.ndarray) -> bool:
        """Whether M is nothing but these errors."""
        return bool(np.abs(M / self.units).max() <= self.floor) and self.rank(M) == 0


def most_rounding(precision: Precision, M: np.ndarray) -> float:
    """A singular value of the samples M above this is one that `Rounding` would keep."""
    largest = max(M.max(), -M.min(), precision.tiny)
    return (2 * _ARITHMETIC + precision.eps / 2) * largest * float(np.sqrt(M.shape).sum())


def singular_values(M: np.ndarray, rounding: Rounding | None) -> np.ndarray:
    """The singular values of M, with zeros for those that are rounding."""
    s = np.linalg.svd(M, compute_uv=False)
    if rounding is not None:
        s[max(rounding.rank(M), 1) :] = 0.0
    return s
