"""The optimum under the squared loss with a bias."""

from typing import Annotated

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.theory._citations import DANG_LINEAR, TIRER_BRUNA, ZHOU
from collapsetheory.theory.arithmetic import Arithmetic, Number, as_typed
from collapsetheory.theory.model import DUFM, Separable
from collapsetheory.theory.optima._simplex import simplex_basis
from collapsetheory.theory.reduction import Form, SquaredFit, Term


class BiasedSimplex(Separable):
    """As many directions of a simplex as the width allows, and a bias for the targets' mean.

    With decay λ_b, the bias leaves the share ρ = λ_b/(1 + λ_b) of the mean's fit. A K-th neuron, if
    there is room, takes part of that.
    """

    origin = "simplex"

    def __init__(self, problem: DUFM) -> None:
        self._has_mean_neuron = problem.bias_decay > 0 and problem.allows_width(problem.K)
        super().__init__(problem, _source(problem))
        bias_penalty = problem.bias_decay * problem.K * self._bias_level() ** 2 / 2
        self.fit -= bias_penalty  # the form counts it as fit
        self.penalty += bias_penalty

    def form(self, arithmetic: Arithmetic, K: Number) -> Form:
        p = self.problem
        decay = arithmetic.number(as_typed(p.bias_decay))
        rho = decay / (1 + decay)
        directions = K - 1 if p.width is None or p.allows_width(p.K - 1) else p.width
        simplex = Term(rank=directions, weight=directions / K)
        if self._has_mean_neuron:
            return Form(SquaredFit(), [simplex, Term(rank=1, weight=rho / K)])
        return Form(SquaredFit(), [simplex], constant=(K - 1 - directions + rho) / (2 * K))

    def class_vectors(self) -> Annotated[FloatArray, "neuron", "class"]:
        return simplex_basis(self.problem.K)[: self.width]

    def bias(self) -> Annotated[FloatArray, "class"]:
        return np.full(self.problem.K, self._bias_level())

    def _bias_level(self) -> float:
        """The ridge fit of the part of the targets' mean, 1/K, that no neuron supplies."""
        p = self.problem
        left_to_bias = 1.0
        if self._has_mean_neuron:
            rho = p.bias_decay / (1 + p.bias_decay)
            left_to_bias = min(p.K * p.mean_decay / rho, 1)
        return left_to_bias / (1 + p.bias_decay) / p.K


def _source(p: DUFM) -> str:
    if p.L > 1:
        return DANG_LINEAR
    return TIRER_BRUNA if p.allows_width(p.K) and not p.bias_decay else ZHOU
