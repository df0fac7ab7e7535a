"""The cost index of the squared loss.

It ignores each factor's scale, so weight decay can stand in for the logarithms of their norms: both
have the same stationary directions. With M the last layer's class means, the descent is on

    ½ log tr (MᵀM)⁻¹ + Σ ‖factor‖² / (2 · 2²).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.solvers.discovery.objectives._objective import USUAL_NORM, Objective
from collapsetheory.solvers.engine import RELU, Chain, Matrix, Program
from collapsetheory.theory.model import Block, Factors, Witness, log_cost_index

_RIDGE = 50  # roundings, added to the Gram matrix since a start may be singular


@dataclass(frozen=True)
class SquaredIndex(Objective):
    """log κ. The classifier is the pseudo-inverse of M, so the weights are the network itself."""

    needs_full_rank = True

    def weights_of(self, network: Factors) -> Factors:
        return network

    def network_of(self, weights: Factors) -> Factors:
        return weights

    def block_of(self, weights: Factors, name: str) -> Block:
        return Witness(weights, name)

    def refitted(self, network: Factors, weights: Factors) -> Factors:
        return network

    def score(self, weights: Factors) -> float:
        return log_cost_index(weights)

    def starting_norm(self, weights: Factors) -> float:
        """That of each factor at a stationary point."""
        return USUAL_NORM

    def write_gradient(
        self, program: Program, factors: Sequence[Matrix], gradients: Sequence[Matrix]
    ) -> dict[Matrix, FloatArray]:
        K = factors[0].rows
        chain = Chain(program, factors, [RELU] * (len(factors) - 1))
        means = chain.output  # class × neuron
        identity, inverse, scaled, square = (program.matrix(K, K) for _ in range(4))
        trace, weight = program.scalar(), program.scalar()
        ridge = program.scalar(_RIDGE * float(np.finfo(program.dtype).eps) / K)
        chain.forward()

        program.product(inverse, means, means.T)
        program.dot(trace, inverse, identity)
        program.multiply(weight, trace, ridge)
        program.combine(inverse, program.one, inverse, weight, identity)
        program.invert(inverse)

        # The gradient of ½ log tr G⁻¹ in M is −M G⁻² / tr G⁻¹.
        program.dot(trace, inverse, identity)
        program.divide(weight, program.scalar(-1), trace)
        program.multiply(scaled, inverse, weight)
        program.product(square, inverse, scaled)
        delta = program.matrix(K, means.columns)
        program.product_gated(delta, square, means, gate=means)
        chain.backward(delta, gradients, [program.scalar(USUAL_NORM**-2)] * len(factors))
        return {identity: np.eye(K)}


SQUARED_INDEX = SquaredIndex()
