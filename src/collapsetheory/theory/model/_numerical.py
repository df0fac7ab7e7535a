"""Solutions that are known by their weights alone."""

from typing import NoReturn

from collapsetheory._core.errors import InputError
from collapsetheory.theory.arithmetic import Digits
from collapsetheory.theory.model._solution import Solution

_REAL_GAIN = 1e-12  # relative; a loss that is lower by less may be so by rounding


class Numerical(Solution):
    """A solution without a one-variable problem, which refuses all that follows from one."""

    has_formulas = False

    @property
    def cost_index(self) -> NoReturn:
        self._refuse("cost index")

    @property
    def thresholds(self) -> NoReturn:
        self._refuse("threshold")

    @property
    def formulas(self) -> NoReturn:
        self._refuse("formulas")

    def _precise_loss(self, digits: Digits) -> NoReturn:
        self._refuse("loss beyond float64")

    def _refuse(self, wanted: str) -> NoReturn:
        variant = " and ".join(self.problem.departures.values())
        raise InputError(
            f"{self!r} has no {wanted}: with {variant} it is known only in numbers. "
            "Use its loss, ranks, spectra and weights"
        )


def lowest(first: Solution, *others: Solution) -> Solution:
    """Return the solution of least loss. An earlier one wins a tie within rounding.

    Examples:
        >>> import collapsetheory as ct
        >>> p = ct.DUFM(L=4, K=10)
        >>> lowest(ct.dnc(p), ct.srg(p)).origin
        'SRG(5)'
    """
    best = first
    for solution in others:
        if solution.loss < best.loss * (1 - _REAL_GAIN):
            best = solution
    return best
