"""The one-variable problem of a network whose outputs have a fixed direction:

    minimise over z >= 0:   fit(z) + (L+1)/2 * x * z^(2/(L+1)).

z is the size of the outputs. x is the price of that size: a cost index times the mean decay.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from collapsetheory._core.arrays import BoolArray, FloatArray
from collapsetheory.theory.arithmetic import Arithmetic, Digits, Number

PerProblem: TypeAlias = Annotated[FloatArray, "problem"]

_MOST_TIE_STEPS = 100  # the iteration is superlinear, and takes about six
_TIE_TOLERANCE = 1e-9  # in the scale; the price is at a maximum there, so its error is the square


class Minimum(NamedTuple):
    """The global minimum of each of many one-variable problems."""

    scale: PerProblem
    fit: PerProblem
    penalty: PerProblem

    @property
    def loss(self) -> PerProblem:
        """The least value of the objective."""
        return self.fit + self.penalty


class ScaleFit(ABC):
    """A loss's fit as a function of the size of the outputs, and how to minimise over that size."""

    @abstractmethod
    def value(self, arithmetic: Arithmetic, size: Number) -> Number:
        """Return fit(z)."""

    @abstractmethod
    def pull(self, arithmetic: Arithmetic, size: Number) -> Number:
        """Return minus the slope of the fit. At z = 0 it is the critical price of L = 1."""

    @abstractmethod
    def curvature(self, arithmetic: Arithmetic, size: Number) -> Number:
        """Return the second derivative of the fit."""

    @abstractmethod
    def minimise(self, L: Number, price: PerProblem) -> Minimum:
        """Solve the problem in floats, for each price."""

    @abstractmethod
    def minimise_precisely(self, digits: Digits, L: int, price: Number) -> Number:
        """Return the least value, to many digits."""

    @abstractmethod
    def shallow_minimum(self, arithmetic: Arithmetic, price: Number) -> Number | None:
        """Return the least value at L = 1 below the critical price, if it has a closed form."""

    @abstractmethod
    def critical_price(self, L: Number) -> Number:
        """Return the price from which z = 0 is the minimum."""


def decay_term(size: Number, L: Number, price: Number) -> Number:
    """Return the least penalty of L + 1 factors whose product has the given size."""
    return (L + 1) * price * size ** (2 / (L + 1)) / 2


def last_scale_to_tie(
    improve: Callable[[PerProblem], PerProblem], scale: PerProblem, active: BoolArray
) -> PerProblem:
    """Return the scale that ties with the zero network at the highest price (Dinkelbach's method).

    Args:
        improve: Gives the best scale at the price at which its argument ties with zero.
        scale: Where to start.
        active: The problems to solve. The others keep their start.
    """
    for _ in range(_MOST_TIE_STEPS):
        better = improve(scale)
        moving = active & (better > 0) & (np.abs(better - scale) > _TIE_TOLERANCE * scale)
        if not moving.any():
            return scale
        scale = np.where(moving, better, scale)
    raise ArithmeticError("the search for a threshold did not converge")
