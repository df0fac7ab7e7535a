"""Objectives that are a sum of independent one-variable problems."""

from collections.abc import Sequence
from typing import NamedTuple

from collapsetheory.theory.arithmetic import Number
from collapsetheory.theory.reduction._fit import ScaleFit


class Term(NamedTuple):
    """Rank-one parts of a network's outputs that share one size z.

    Attributes:
        rank: How many there are. Each takes one neuron in every layer.
        weight: The multiplier of fit(z) in the objective.
        gain: The squared singular value of each on the class means, at z = 1.
        class_size: The size of their classes, over the mean class size.
    """

    rank: Number
    weight: Number
    gain: Number = 1
    class_size: Number = 1

    def cost_index(self, L: Number) -> Number:
        """Return the cost index of a unit of weight. Times the mean decay, it is the price."""
        return self.rank * (self.gain * self.class_size) ** (1 / (L + 1)) / self.weight


class Form(NamedTuple):
    """An objective: `constant`, plus each term's one-variable problem times its weight.

    The constant is the fit of the targets that no term serves.
    """

    fit: ScaleFit
    terms: Sequence[Term]
    constant: Number = 0
