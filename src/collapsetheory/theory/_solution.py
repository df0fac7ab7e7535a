"""What every solution offers, whatever it came from."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory.theory._arithmetic import Number, to_digits
from collapsetheory.theory._problem import DUFM

if TYPE_CHECKING:
    from collapsetheory.theory.symbolic import Formulas

MAX_ENTRIES = 2 * 10**8


class Spectrum(NamedTuple):
    """The distinct non-zero singular values of a matrix, largest first."""

    values: np.ndarray
    multiplicities: np.ndarray

    @classmethod
    def of(cls, pairs: Iterable[tuple[float, float]]) -> "Spectrum":
        """Collect pairs (singular value, multiplicity)."""
        counts: Counter[float] = Counter()
        for value, count in pairs:
            if value > 0 and count > 0:
                counts[float(value)] += round(count)
        values = sorted(counts, reverse=True)
        return cls(np.array(values), np.array([counts[x] for x in values], dtype=int))

    @property
    def rank(self) -> int:
        """The number of non-zero singular values."""
        return int(self.multiplicities.sum())

    def expand(self) -> np.ndarray:
        """Return each value as often as it occurs."""
        return np.repeat(self.values, self.multiplicities)


class Solution(ABC):
    """A collapsed network for one problem, at its best scale.

    Attributes:
        problem: The problem that it solves.
        origin: What it is, or where it came from.
        citation: Its published source, if it has one.
        fit: The first term of the objective.
        penalty: The decay terms.
        scales: The minimiser of the one-variable objective of each block. At 0 the block is zero.
    """

    problem: DUFM
    origin: str
    citation: str = ""
    fit: float
    penalty: float
    scales: tuple[float, ...]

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
        r"""$\kappa$, which fixes the loss as the decays vanish. DNC has $\kappa = K$."""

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

    @cached_property
    def spectra(self) -> tuple[Spectrum, ...]:
        """The singular values of the class means M1 to ML."""
        return self._spectra(before=False)

    @cached_property
    def preactivation_spectra(self) -> tuple[Spectrum, ...]:
        """The same before each layer's ReLU."""
        return self._spectra(before=True)

    @property
    def ranks(self) -> tuple[int, ...]:
        """The ranks of the class means M1 to ML."""
        return tuple(spectrum.rank for spectrum in self.spectra)

    @property
    def preactivation_ranks(self) -> tuple[int, ...]:
        """The same before each layer's ReLU."""
        return tuple(spectrum.rank for spectrum in self.preactivation_spectra)

    def precise_loss(self, digits: int = 50) -> Number:
        """Return the loss as an mpmath number. A decay means the decimal that it prints as."""
        return to_digits(digits, self._precise_loss)

    def weights(self, width: int | None = None) -> list[np.ndarray]:
        """Return ``[H1, W1, ..., WL]``, with zeros added so that every layer has `width` rows."""
        p, widths = self.problem, self.widths
        if width is not None:
            widths = (whole("width", width, self.width, p.width or np.inf),) * p.L
        shapes = list(zip((*widths, p.K), (p.N, *widths), strict=True))
        check_size(sum(rows * columns for rows, columns in shapes))
        means, *rest = self._collapsed_weights()
        return padded([np.repeat(means, p.class_sizes, axis=1), *rest], widths)

    def __repr__(self) -> str:
        return f"<{self.origin} at L={self.problem.L}, K={self.problem.K}: loss {self.loss!r}>"

    @abstractmethod
    def _spectra(self, before: bool) -> tuple[Spectrum, ...]: ...

    @abstractmethod
    def _precise_loss(self, mp: Any) -> Number: ...

    @abstractmethod
    def _collapsed_weights(self) -> list[np.ndarray]:
        """The weights, with the class means M1 in place of H1."""


def check_size(entries: int) -> None:
    """Refuse to build matrices that would not fit in memory."""
    if entries > MAX_ENTRIES:
        raise InputError(
            f"these weights would have {entries:,} entries, and the limit is {MAX_ENTRIES:,}. "
            "The loss, ranks and spectra need no matrices; for weights, use a smaller problem"
        )


def padded(weights: Sequence[np.ndarray], widths: Sequence[int]) -> list[np.ndarray]:
    """Add dead neurons to ``[H1, W1, ..., WL]``, or stacks of them, up to the given widths."""
    extra = [0, *(width - x.shape[-2] for width, x in zip(widths, weights, strict=False)), 0]
    matrices = [
        np.pad(x, [(0, 0)] * (x.ndim - 2) + [(0, rows), (0, columns)]) if rows or columns else x
        for x, rows, columns in zip(weights, extra[1:], extra, strict=False)
    ]
    return [*matrices, *weights[len(matrices) :]]
