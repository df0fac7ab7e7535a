"""A set of classifiers for one block, and the best among them."""

import math
from abc import ABC, abstractmethod
from fractions import Fraction
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.errors import InputError
from collapsetheory.theory.arithmetic import FLOAT, Arithmetic, Digits, Number
from collapsetheory.theory.blocks import Block, Cell, Numbers, numbers
from collapsetheory.theory.classifiers._at_a_decay import (
    Fitted,
    best_classifiers,
    zero_fit,
)
from collapsetheory.theory.classifiers._max_margin import MaxMargin, max_margin
from collapsetheory.theory.classifiers._newton import refined_loss
from collapsetheory.theory.classifiers._over_decays import critical_prices
from collapsetheory.theory.classifiers._program import Coordinates, MarginProgram, PerProblem, inner

# A block's own rows, and last the row that the classes of all other blocks share.
Rows = Annotated[FloatArray, "class, and one more", "neuron"]

_SOLVED_GAP = 1e-7  # relative, in κ
_CLEAR_OF_ZERO = 1 + 1e-9  # a minimum this many times the zero network's loss needs no more digits
_MOST_REFINED_BITS = 7000  # 2,000 digits, and those to spare


class Share(NamedTuple):
    """A block's part of the loss at its best scale.

    Attributes:
        scale: The mean margin of its classes over their rivals. At 0 the block is zero.
        fit: Its part of the first term of the objective.
        penalty: Its part of the decay terms.
        is_best: Whether no other classifier does better.
    """

    scale: float
    fit: float
    penalty: float
    is_best: bool

    @property
    def loss(self) -> float:
        """The sum of the two parts."""
        return self.fit + self.penalty


class Readout(ABC):
    """Some or all of the classifiers of a block, in a problem of K classes.

    Whatever it reports, one of them attains.
    """

    def __init__(self, block: Block, K: int) -> None:
        self.block = block
        self.K = K

    @abstractmethod
    def index(self, arithmetic: Arithmetic) -> Number:
        """Return (C ‖W‖²)^(1/(L+1)) for the classifier W of `margin_rows`."""

    @property
    @abstractmethod
    def has_least_index(self) -> bool:
        """Whether no other classifier has a lower index, to 7 digits."""

    @abstractmethod
    def margin_rows(self) -> Rows:
        """Return the one of least norm whose margins are at least 1, if the index is finite."""

    @abstractmethod
    def share(self, cell: Cell) -> Share:
        """Return the least loss."""

    @abstractmethod
    def rows(self, cell: Cell) -> Rows:
        """Return the classifier that has it, for the block's unscaled class means."""

    @abstractmethod
    def precise_share(self, digits: Digits, cell: Cell) -> Number:
        """Return the least loss to many digits. `cell` must hold as many."""

    @abstractmethod
    def threshold(self) -> float:
        """Return the mean decay from which the zero classifier is the best."""


class Exactly(NamedTuple):
    """A program in some arithmetic, the block's log C, and a classifier's coordinates in it."""

    program: MarginProgram
    log_cost: Number
    classifier: Coordinates


class ProgramReadout(Readout):
    """The classifiers of a `MarginProgram`.

    Attributes:
        is_complete: Whether the best of all classifiers is among them.
    """

    is_complete = True

    def __init__(self, block: Block, K: int) -> None:
        super().__init__(block, K)
        self._last_fit: tuple[float, Fitted] | None = None  # a solution asks several times

    @property
    @abstractmethod
    def program(self) -> MarginProgram:
        """The one problem of the block's unscaled class means, in floats."""

    @abstractmethod
    def _rows_of(self, classifier: Coordinates) -> Rows:
        """Return the rows that coordinates stand for."""

    @abstractmethod
    def _exactly(self, arithmetic: Arithmetic, classifier: Coordinates) -> Exactly:
        """Return the same problem without the rounding of floats."""

    def index(self, arithmetic: Arithmetic) -> Number:
        if self._max_margin.norms[0] == math.inf:
            return math.inf
        if arithmetic is FLOAT:
            log_cost, norm = self.block.log_cost(FLOAT), self._max_margin.norms[0]
        else:
            program, log_cost, floats = self._exactly(arithmetic, self._max_margin.classifiers)
            classifier = exact_numbers(arithmetic, floats)
            margins = program.margins(classifier)[program.counts.astype(float) > 0]
            norm = inner(classifier, classifier)[0] / _positive_floor(arithmetic, margins) ** 2
        return arithmetic.exp((log_cost + arithmetic.log(norm)) / (self.block.L + 1))

    @property
    def has_least_index(self) -> bool:
        gap_in_index = self.norm_gap / (self.block.L + 1)  # κ is a root of the norm
        return self.is_complete and gap_in_index < _SOLVED_GAP

    @property
    def norm_gap(self) -> float:
        """The share by which the least squared norm can be below that of `margin_rows`."""
        return float(self._max_margin.gaps[0])

    def margin_rows(self) -> Rows:
        return self._rows_of(self._max_margin.classifiers)

    def share(self, cell: Cell) -> Share:
        program, best = self.program, self._fitted(cell)
        at_zero = zero_fit(program).item()
        if not (best.fit + best.penalty).item() < at_zero:
            return Share(0.0, at_zero, 0.0, self.is_complete)
        pairs = program.shares[..., None] * program.counts
        mean_margin = inner(pairs, program.margins(best.classifiers)).item() / pairs.sum()
        is_best = self.is_complete and bool(best.converged[0])
        return Share(float(mean_margin), best.fit.item(), best.penalty.item(), is_best)

    def rows(self, cell: Cell) -> Rows:
        return self._rows_of(self._fitted(cell).classifiers)

    def precise_share(self, digits: Digits, cell: Cell) -> Number:
        at_zero: Number = digits.log(digits.number(self.K)) * self.block.K / self.K
        best = self._fitted(cell)
        if not float(best.fit[0] + best.penalty[0]) < _CLEAR_OF_ZERO * float(at_zero):
            return at_zero
        if not best.converged[0] and not self.share(cell).scale:  # it was on its way to zero
            return at_zero
        if digits.bits > _MOST_REFINED_BITS:
            raise InputError(
                f"under cross-entropy, the loss of {self.block.name} is computed to 2,000 digits "
                "at most; ask for fewer"
            )
        program, log_cost, start = self._exactly(digits, best.classifiers)
        price = digits.exp((cell.log_decays + log_cost) / (cell.L + 1))
        return digits.least([at_zero, refined_loss(digits, program, cell.L, price, start)])

    def threshold(self) -> float:
        L = self.block.L
        critical = critical_prices(self.program, np.array([float(L)])).item()
        return critical * math.exp(-float(self.block.log_cost(FLOAT)) / (L + 1))

    @cached_property
    def _max_margin(self) -> MaxMargin:
        return max_margin(self.program)

    def _minimum(self, L: PerProblem, price: PerProblem) -> Fitted:
        return best_classifiers(self.program, L, price)

    def _fitted(self, cell: Cell) -> Fitted:
        log_price = float(cell.log_decays) + float(self.block.log_cost(FLOAT))
        price = math.exp(log_price / (cell.L + 1))
        found = self._last_fit
        if found is None or found[0] != price:
            found = price, self._minimum(np.array([float(cell.L)]), np.array([price]))
            self._last_fit = found
        return found[1]


def exact_numbers(arithmetic: Arithmetic, floats: FloatArray) -> Numbers:
    """Return the fractions that floats store, in an arithmetic.

    Examples:
        >>> exact_numbers(Digits(20), np.array([0.5]))
        array([mpf('0.5')], dtype=object)
    """
    return numbers(arithmetic, np.frompyfunc(Fraction, 1, 1)(floats))


def _positive_floor(arithmetic: Arithmetic, margins: Numbers) -> Number:
    """A number just below all the margins, which in ball arithmetic it is proved to be."""
    least = float(margins.astype(float).min())
    floor = arithmetic.number(Fraction(least) * (1 - Fraction(1, 2**50)))
    if not (least > 0 and all(margin > floor for margin in margins)):
        raise ArithmeticError("a classifier's margins could not be shown to be positive")
    return floor
