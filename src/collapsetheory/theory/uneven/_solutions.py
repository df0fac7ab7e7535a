"""The solutions of problems with a bias or unequal classes that have no formulas."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from collapsetheory.theory._citations import derived_from
from collapsetheory.theory.blocks import counted_values
from collapsetheory.theory.model import DUFM, Numerical, Solution, Spectrum
from collapsetheory.theory.model._weights import Weights
from collapsetheory.theory.uneven._network import Network
from collapsetheory.theory.uneven._reduced import Reduced


class Refitted(Numerical):
    """A network that was fitted numerically to a problem with a bias or unequal classes.

    Its `scales` are the lengths of the last class means, and a dropped class has 0.
    """

    def __init__(self, reduced: Reduced, network: Network) -> None:
        p = self.problem = reduced.problem
        self.network = network
        self.fit, self.penalty = reduced.parts(network)
        self.citation = derived_from(network.citation)

        gains = np.sqrt(reduced.decay / p.collapsed_decays)  # from one decay to the problem's own
        self._weakest_read = p.loss_function.weakest_read(1 / (p.K * reduced.decay)) / gains[-1]
        places = np.argsort(reduced.order)
        X, *hidden = network.factors
        matrices = [(X / reduced.roots)[:, places], *hidden, network.classifier[places]]
        self._matrices = [gain * matrix for gain, matrix in zip(gains, matrices, strict=True)]
        self._bias = network.bias[places, 0]

        lengths = np.linalg.norm(reduced.layers(network.factors)[-1], axis=0)[places]
        self.scales = tuple((lengths / gains[-1]).tolist())
        self.origin = f"{network.origin}, refitted"
        if 0 < (dropped := self.scales.count(0)) < p.K:
            self.origin += f" with {dropped} of {p.K} classes at zero"

    @property
    def widths(self) -> tuple[int, ...]:
        return tuple(map(len, self._matrices[:-1]))

    @property
    def spectra(self) -> tuple[Spectrum, ...]:
        return self._stages[::2]

    @property
    def preactivation_spectra(self) -> tuple[Spectrum, ...]:
        return (self._stages[0], *self._stages[1::2])

    @cached_property
    def _stages(self) -> tuple[Spectrum, ...]:
        """The spectra of M1, and then of each layer before and after its ReLU."""
        stages, steps = [self._matrices[0]], []
        for W in self._matrices[1:-1]:
            before = W @ stages[-1]
            stages += [before, np.maximum(before, 0)]
            steps += [W, None]
        counted = counted_values(stages, steps, self._weakest_read)
        return tuple(Spectrum.of((value, 1) for value in values) for values in counted)

    def _collapsed_weights(self) -> Weights:
        arrays = [*self._matrices, self._bias] if self.problem.bias else self._matrices
        return [array.copy() for array in arrays]


class UnusedBiases(Numerical):
    """A solution of the problem without some of its biases, with zeros for those."""

    def __init__(self, problem: DUFM, solution: Solution) -> None:
        self.problem, self._solution = problem, solution
        self.fit, self.penalty = solution.fit, solution.penalty
        self.scales, self.citation = solution.scales, solution.citation
        unused = "hidden biases unused" if problem.architecture.has_hidden_bias else "zero bias"
        self.origin = f"{solution.origin}, {unused}"

    @property
    def widths(self) -> tuple[int, ...]:
        return self._solution.widths

    @property
    def spectra(self) -> tuple[Spectrum, ...]:
        return self._solution.spectra

    @property
    def preactivation_spectra(self) -> tuple[Spectrum, ...]:
        return self._solution.preactivation_spectra

    def _collapsed_weights(self) -> Weights:
        p, weights = self.problem, self._solution._collapsed_weights()
        matrices, biases = weights[: p.L + 1], weights[p.L + 1 :]
        unused = p.architecture.biased[: len(p.architecture.biased) - len(biases)]
        return [*matrices, *(np.zeros(len(matrices[l])) for l in unused), *biases]


def is_uneven(p: DUFM) -> bool:
    """Whether a problem has a last bias or unequal classes."""
    return p.bias or not p.is_balanced


def without_bias(p: DUFM) -> DUFM:
    """Return the problem without any bias."""
    return replace(p, bias=False, hidden_bias=False, bias_decay=0.0)


def without_hidden_bias(p: DUFM) -> DUFM:
    """Return the problem with its last bias only, if it has that."""
    return replace(p, hidden_bias=False) if p.bias else without_bias(p)
