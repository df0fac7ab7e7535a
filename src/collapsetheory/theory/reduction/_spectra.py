"""Spectra with multiplicities, so that a billion classes need only a few numbers."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory.theory.arithmetic import Number

# The squared singular values of a matrix, each with its multiplicity.
Pairs: TypeAlias = Sequence[tuple[Number, Number]]


class SpectrumTable(NamedTuple):
    """Many spectra in floats, one a column. A short one is padded with multiplicities of 0."""

    values: Annotated[FloatArray, "pair", "spectrum"]
    counts: Annotated[FloatArray, "pair", "spectrum"]

    @classmethod
    def of(cls, spectra: Sequence[Pairs]) -> "SpectrumTable":
        """Lay spectra side by side."""
        table = cls._padding(max(map(len, spectra)), len(spectra))
        for column, spectrum in enumerate(spectra):
            values, counts = np.array(spectrum, dtype=float).T
            table.values[: len(values), column] = values
            table.counts[: len(counts), column] = counts
        return table

    @classmethod
    def joined(cls, tables: Sequence["SpectrumTable"]) -> "SpectrumTable":
        """Put tables side by side."""
        widths = [table.values.shape[1] for table in tables]
        joined = cls._padding(max(len(table.values) for table in tables), sum(widths))
        for table, end, width in zip(tables, np.cumsum(widths), widths, strict=True):
            joined.values[: len(table.values), end - width : end] = table.values
            joined.counts[: len(table.counts), end - width : end] = table.counts
        return joined

    @classmethod
    def _padding(cls, pairs: int, spectra: int) -> "SpectrumTable":
        """A table in which nothing occurs. Its values are 1, so that one can divide by them."""
        return cls(np.ones((pairs, spectra)), np.zeros((pairs, spectra)))

    @property
    def nonzero_values(self) -> Annotated[FloatArray, "pair", "spectrum"]:
        """The values, with 0 in place of those that do not occur."""
        return np.where(self.counts > 0, self.values, 0)

    @property
    def pairs(self) -> Pairs:
        """The table as one spectrum whose numbers are arrays, which formulas take as it is."""
        return list(zip(self.values, self.counts, strict=True))

    def take(self, columns: IntArray) -> "SpectrumTable":
        """Return some of the spectra."""
        return SpectrumTable(self.values[:, columns], self.counts[:, columns])


def inverse_trace(spectrum: Pairs) -> Number:
    """Return Σ s⁻², the trace of the inverse Gram matrix of a matrix with this spectrum."""
    return sum(count / square for square, count in spectrum)
