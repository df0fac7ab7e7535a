"""What the residual model's numerical solutions share."""

from collections.abc import Iterable
from functools import cached_property

from collapsetheory._core.arrays import FloatArray
from collapsetheory.theory.blocks import singular_values
from collapsetheory.theory.model import Numerical, Spectrum, check_size


class ResidualNetwork(Numerical):
    """A residual network whose spectra come from its matrices.

    The shortcuts carry every direction on, so its class means soon have rank K. Low rank shows in
    `preactivation_spectra`, which after M1 are those of the blocks' own outputs W_l M_l.
    """

    _noise = 0.0  # the share of the largest singular value under which one is left out

    @cached_property
    def spectra(self) -> tuple[Spectrum, ...]:
        return self._spectra_of(self.problem.architecture.features(self._matrices()))

    @cached_property
    def preactivation_spectra(self) -> tuple[Spectrum, ...]:
        matrices = self._matrices()
        means = self.problem.architecture.features(matrices)
        branches = (W @ M for W, M in zip(matrices[1 : self.problem.L], means[:-1], strict=True))
        return self._spectra_of([means[0], *branches])

    def _matrices(self) -> list[FloatArray]:
        check_size(self.width * ((self.problem.L - 1) * self.width + 2 * self.problem.K))
        return self._collapsed_weights()

    def _spectra_of(self, layers: Iterable[FloatArray]) -> tuple[Spectrum, ...]:
        counted = (
            values[values >= self._noise * values.max(initial=0)]
            for values in map(singular_values, layers)
        )
        return tuple(Spectrum.of((value, 1) for value in values) for values in counted)
