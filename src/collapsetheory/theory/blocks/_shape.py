"""The few spectra from which the loss of a network with one hidden matrix follows."""

import math
from typing import NamedTuple

from collapsetheory.theory.arithmetic import Arithmetic, Number
from collapsetheory.theory.reduction import Pairs


class Shape(NamedTuple):
    """The spectra of a network with one hidden matrix, in any arithmetic and for any depth.

    Layers 2 to L-1 are a non-negative matrix T, which the ReLU leaves alone. Layer L is a matrix A
    whose rows lie in the row space of T, and then its ReLU. At L = 2 there is no T.

    Attributes:
        hidden: The spectrum of T, without its zeros.
        before: The spectrum of A.
        after: The spectrum of ReLU(A), with all its K values.
        exit: The squared norm of A T⁺, the cheapest weights that take T to A.
        mass: The sum of the entries of ReLU(A)'s inverse Gram matrix, which cross-entropy needs.
    """

    hidden: Pairs
    before: Pairs
    after: Pairs
    exit: Number
    mass: Number

    @property
    def rank(self) -> Number:
        """The rank of T."""
        return sum(count for _, count in self.hidden)

    def shallow_cost(self, arithmetic: Arithmetic) -> Pairs:
        """Return the cost C at L = 2, as pairs of a base and its exponent.

        The cheapest M1 and W1 with a given product each have its nuclear norm as squared norm.
        """
        return [(nuclear_norm(arithmetic, self.before), 2)]

    def deep_cost(self, arithmetic: Arithmetic, L: Number) -> Pairs:
        """Return the cost C at L >= 3, as pairs of a base and its exponent.

        M1 and W1 make T, each of the next L - 3 factors projects on it, and the last makes A.
        """
        return [(nuclear_norm(arithmetic, self.hidden), 2), (self.rank, L - 3), (self.exit, 1)]

    def cost(self, arithmetic: Arithmetic, L: Number) -> Pairs:
        """Return the cost at one depth. A symbol stands for a depth of 3 or more."""
        return self.shallow_cost(arithmetic) if L == 2 else self.deep_cost(arithmetic, L)


def nuclear_norm(arithmetic: Arithmetic, spectrum: Pairs) -> Number:
    """Return the sum of the singular values."""
    return sum(count * arithmetic.sqrt(square) for square, count in spectrum)


def product_of_powers(powers: Pairs) -> Number:
    """Multiply out pairs of a base and its exponent."""
    return math.prod(base**exponent for base, exponent in powers)


def log_of_powers(arithmetic: Arithmetic, powers: Pairs) -> Number:
    """Return the logarithm of that product, which overflows at no depth."""
    return sum(exponent * arithmetic.log(base) for base, exponent in powers)
