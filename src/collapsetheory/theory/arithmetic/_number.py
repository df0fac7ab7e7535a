"""What a formula may do with its numbers, whatever kind they are."""

from abc import ABC, abstractmethod
from fractions import Fraction
from typing import Protocol, Self


class Number(Protocol):
    """A value that formulas compute with.

    It is a Python number, a numpy array, an mpmath number, a sympy expression or a flint ball. Each
    combines with its own kind and with integers.
    """

    def __add__(self, other: Self | int, /) -> "Number": ...
    def __radd__(self, other: int, /) -> "Number": ...
    def __sub__(self, other: Self | int, /) -> "Number": ...
    def __rsub__(self, other: int, /) -> "Number": ...
    def __mul__(self, other: Self | int, /) -> "Number": ...
    def __rmul__(self, other: int, /) -> "Number": ...
    def __truediv__(self, other: Self | int, /) -> "Number": ...
    def __rtruediv__(self, other: int, /) -> "Number": ...
    def __pow__(self, other: Self | int, /) -> "Number": ...
    def __neg__(self) -> "Number": ...
    def __lt__(self, other: Self | int, /) -> object: ...
    def __gt__(self, other: Self | int, /) -> object: ...
    def __float__(self) -> float: ...


class Arithmetic(ABC):
    """The functions of one kind of `Number`.

    Attributes:
        bits: The precision to which a quantity without a closed form is computed.
    """

    bits: int = 128

    @abstractmethod
    def number(self, value: Number) -> Number:
        """Convert an integer or a fraction. A number of this arithmetic is returned as it is."""

    @abstractmethod
    def sqrt(self, value: Number) -> Number:
        """Return the square root."""

    @abstractmethod
    def log(self, value: Number) -> Number:
        """Return the natural logarithm."""

    @abstractmethod
    def log1p(self, value: Number) -> Number:
        """Return log(1 + value), accurately for small values too."""

    @abstractmethod
    def exp(self, value: Number) -> Number:
        """Return the exponential."""

    @abstractmethod
    def cos(self, value: Number) -> Number:
        """Return the cosine."""

    @abstractmethod
    def acos(self, value: Number) -> Number:
        """Return the angle from 0 to π that has this cosine."""

    def around(self, value: Fraction, error: Fraction) -> Number:
        """Convert a value that is known to within `error`. Only balls keep that bound."""
        return self.number(value)

    def cubic_roots(self, total: Number, pair_sum: Number, product: Number) -> list[Number]:
        """Return three positive numbers, largest first, from their symmetric functions.

        The largest comes from the trigonometric formula. The other two come from dividing it out,
        which keeps their relative accuracy where they are much smaller.
        """
        radius = self.sqrt(total * total - 3 * pair_sum)
        cosine = (2 * total**3 - 9 * total * pair_sum + 27 * product) / (2 * radius**3)
        largest = (total + 2 * radius * self.cos(self.acos(cosine) / 3)) / 3
        product_of_rest = product / largest
        mean_of_rest = (pair_sum - product_of_rest) / (2 * largest)
        middle = mean_of_rest + self.sqrt(mean_of_rest * mean_of_rest - product_of_rest)
        return [largest, middle, product_of_rest / middle]


def as_typed(value: float) -> Fraction:
    """Return the decimal that a float prints as, which is what its user meant.

    Examples:
        >>> as_typed(0.004)
        Fraction(1, 250)
    """
    return Fraction(repr(float(value)))


def one_like(value: Number) -> Number:
    """Return 1 as the same kind of number as `value`, and in its shape if it is an array."""
    return value**0
