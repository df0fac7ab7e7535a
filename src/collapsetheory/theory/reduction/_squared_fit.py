"""The one-variable problem of the squared loss."""

from dataclasses import dataclass

import numpy as np

from collapsetheory.theory.arithmetic import FLOAT, Arithmetic, Digits, Number
from collapsetheory.theory.reduction import _ridge
from collapsetheory.theory.reduction._fit import Minimum, PerProblem, ScaleFit
from collapsetheory.theory.reduction._spectra import SpectrumTable


@dataclass(frozen=True)
class SquaredFit(ScaleFit):
    """fit(z) = (1 - z)²/2, for outputs that are z times their targets.

    This is the ridge reduction of a single class with s = 1, in which z = u/(1 + u).

    Examples:
        >>> SquaredFit().minimise(1, np.array([0.5, 2])).loss  # x - x²/2, until x = 1
        array([0.375, 0.5  ])
    """

    def value(self, arithmetic: Arithmetic, size: Number) -> Number:
        return (1 - size) ** 2 / 2

    def pull(self, arithmetic: Arithmetic, size: Number) -> Number:
        return 1 - size

    def curvature(self, arithmetic: Arithmetic, size: Number) -> Number:
        return 1

    def minimise(self, L: Number, price: PerProblem) -> Minimum:
        ones = np.ones((1, price.size))
        exponent = 1 + 1 / L
        best = _ridge.minimise(FLOAT.number(price) ** exponent, L, 1, SpectrumTable(ones, ones))
        return best._replace(scale=best.scale / (1 + best.scale))

    def minimise_precisely(self, digits: Digits, L: int, price: Number) -> Number:
        exponent = digits.number(L + 1) / L
        return _ridge.minimise_precisely(digits, price**exponent, L, 1, [(1, 1)])

    def shallow_minimum(self, arithmetic: Arithmetic, price: Number) -> Number:
        return price - price * price / 2

    def critical_price(self, L: Number) -> Number:
        return (L - 1) ** ((L - 1) / (L + 1)) / L ** (2 * L / (L + 1))
