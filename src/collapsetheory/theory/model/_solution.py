"""What every solution offers, whatever it came from."""

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from collapsetheory._core.checks import whole
from collapsetheory.theory._notebook import ShownAsMathematics
from collapsetheory.theory.arithmetic import Digits, Number, to_digits
from collapsetheory.theory.model._problem import DUFM
from collapsetheory.theory.model._spectrum import Spectrum
from collapsetheory.theory.model._weights import Weights, check_size, padded

if TYPE_CHECKING:
    from mpmath import mpf

    from collapsetheory.theory.formulas import Formulas


class Solution(ShownAsMathematics, ABC):
    """A collapsed network for one problem, at its best scale.

    Its loss, ranks and spectra come from formulas where there are any, so they need no matrices.

    Attributes:
        problem: The problem that it solves.
        origin: What it is, or where it came from.
        citation: Who derived it.
        fit: The first term of the objective.
        penalty: The decay terms.
        scales: The minimiser of the one-variable objective of each block. At 0 the block is zero.
        has_formulas: Whether it has a cost index, thresholds, formulas and a precise loss. Most
            solutions with a bias or unequal classes are numerical, and refuse these.
    """

    problem: DUFM
    origin: str
    citation: str
    fit: float
    penalty: float
    scales: tuple[float, ...]
    has_formulas: bool = True

    @property
    def loss(self) -> float:
        """The objective, `fit + penalty`."""
        return self.fit + self.penalty

    @property
    def scale(self) -> float:
        """The scale of the first block."""
        return self.scales[0]

    @property
    def is_zero(self) -> bool:
        """Whether H1 and every weight matrix are zero."""
        return not any(self.scales)

    @property
    @abstractmethod
    def cost_index(self) -> float:
        r"""$\kappa$, which fixes the loss as the decays vanish. Under squares, DNC's is $K$."""

    @property
    @abstractmethod
    def thresholds(self) -> tuple[float, ...]:
        """The `DUFM.mean_decay` at and above which each of the `scales` is zero."""

    @property
    def threshold(self) -> float:
        """The `DUFM.mean_decay` at and above which the whole solution is zero."""
        return max(self.thresholds)

    @property
    @abstractmethod
    def formulas(self) -> "Formulas":
        """The one-variable objective, cost index and threshold, as sympy expressions."""

    @property
    @abstractmethod
    def widths(self) -> tuple[int, ...]:
        """The number of neurons in each of the layers 1 to L."""

    @property
    def width(self) -> int:
        """The number of neurons in the widest layer."""
        return max(self.widths)

    @property
    @abstractmethod
    def spectra(self) -> tuple[Spectrum, ...]:
        """The singular values of the class means M1 to ML, without those that are noise."""

    @property
    @abstractmethod
    def preactivation_spectra(self) -> tuple[Spectrum, ...]:
        """The same before each layer's ReLU."""

    @property
    def ranks(self) -> tuple[int, ...]:
        """The ranks of the class means M1 to ML."""
        return tuple(spectrum.rank for spectrum in self.spectra)

    @property
    def preactivation_ranks(self) -> tuple[int, ...]:
        """The same before each layer's ReLU."""
        return tuple(spectrum.rank for spectrum in self.preactivation_spectra)

    def precise_loss(self, digits: int = 50) -> "mpf":
        """Return the loss as an mpmath number. A decay means the decimal that it prints as."""
        return to_digits(digits, self._precise_loss)

    def weights(self, width: int | None = None) -> Weights:
        """Return ``[H1, W1, ..., WL]``, with zeros added so that every layer has `width` rows."""
        p, widths = self.problem, self.widths
        if width is not None:
            widths = (whole("width", width, self.width, p.width or math.inf),) * p.L
        shapes = zip((*widths, p.K), (p.N, *widths), strict=True)
        check_size(sum(rows * columns for rows, columns in shapes))
        means, *later = self._collapsed_weights()
        H1 = np.repeat(means, p.class_sizes, axis=1)
        return padded([H1, *later], widths, p.architecture.biased)

    def __repr__(self) -> str:
        return f"<{self.origin} at L={self.problem.L}, K={self.problem.K}: loss {self.loss!r}>"

    @abstractmethod
    def _precise_loss(self, digits: Digits) -> Number:
        """The loss in the given arithmetic."""

    @abstractmethod
    def _collapsed_weights(self) -> Weights:
        """The weights, with the class means M1 in place of H1."""
