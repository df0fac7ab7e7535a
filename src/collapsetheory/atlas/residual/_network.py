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

    @cached_property
    def spectra(self) -> tuple[Spectrum, ...]:
        return _spectra_of(self.problem.architecture.features(self._matrices()))

    @cached_property
    def preactivation_spectra(self) -> tuple[Spectrum, ...]:
        matrices = self._matrices()
        means = self.problem.architecture.features(matrices)
        branches = (W @ M for W, M in zip(matrices[1:-1], means[:-1], strict=True))
        return _spectra_of([means[0], *branches])

    def _matrices(self) -> list[FloatArray]:
        check_size(self.width * ((self.problem.L - 1) * self.width + 2 * self.problem.K))
        return self._collapsed_weights()


def _spectra_of(layers: Iterable[FloatArray]) -> tuple[Spectrum, ...]:
    return tuple(Spectrum.of((value, 1) for value in singular_values(M)) for M in layers)
