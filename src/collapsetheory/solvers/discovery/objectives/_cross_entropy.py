"""The cost index of cross-entropy, and its loss at one decay.

The best classifier has no formula, so it descends with the other factors. Both objectives are
½ Σ ‖factor‖² plus a term that pushes each wrong logit down, and the right one up by as much.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.solvers.discovery.objectives._objective import Objective
from collapsetheory.solvers.engine import LINEAR, RELU, Chain, Matrix, Program
from collapsetheory.theory.blocks import last_means
from collapsetheory.theory.classifiers import (
    MEAN_OVER_LEAST_MARGIN,
    Trained,
    guessed_classifier,
    log_margin_index,
    logits_of,
    rescaled_loss,
    usual_mean_margin,
)
from collapsetheory.theory.model import Block, Factors, unit

_FAINT = 1e-6  # of the strongest direction of the class means; a refit ignores weaker ones
_NEARLY_ALL = 1 - 1e-6  # of the zero network's loss; a network that saves no more is useless
_STIFFNESS = 3.0  # the push on a margin that falls short by 1, over a class's whole usual push
_MULTIPLIER_RATE = 0.03  # the share of the way that a multiplier moves to its push in one step


class _Logits:
    """A network's logits in a program, with one row for each class's sample."""

    def __init__(self, program: Program, factors: Sequence[Matrix]) -> None:
        self.program = program
        self.K = K = factors[0].rows
        self.first_factor = factors[0]
        self.chain = Chain(program, factors, [*[RELU] * (len(factors) - 2), LINEAR])
        self.values = self.chain.output
        self.is_right, self.is_wrong = program.matrix(K, K), program.matrix(K, K)
        self._column_of_ones, self._row_of_ones = program.matrix(K, 1), program.matrix(1, K)
        self.constants: dict[Matrix, FloatArray] = {
            self.is_right: np.eye(K),
            self.is_wrong: 1 - np.eye(K),
            self._column_of_ones: np.ones((K, 1)),
            self._row_of_ones: np.ones((1, K)),
        }

    def row_sums(self, out: Matrix, x: Matrix) -> None:
        """Fill each row of `out` with the sum of that row of x."""
        sums = self.program.matrix(self.K, 1)
        self.program.product(sums, x, self._column_of_ones)
        self.program.product(out, sums, self._row_of_ones)


class _WithClassifier(Objective):
    """The weights are M1, W1, ..., WL, at the scale at which the logits are meant."""

    needs_full_rank = False

    @property
    @abstractmethod
    def _usual_margin(self) -> float:
        """An estimate of the mean margin at a minimum."""

    @abstractmethod
    def _write_pushes(self, logits: _Logits, out: Matrix) -> None:
        """Write the objective's slope in each wrong logit, with 0 for the right ones."""

    def weights_of(self, network: Factors) -> Factors:
        network = unit(network)
        return [*network, guessed_classifier(last_means(network), self._usual_margin)]

    def network_of(self, weights: Factors) -> Factors:
        return weights[:-1]

    def block_of(self, weights: Factors, name: str) -> Block:
        return Trained(weights[:-1], name, logits=logits_of(weights))

    def refitted(self, network: Factors, weights: Factors) -> Factors:
        """The classifier is the one that comes closest to the logits of `weights`."""
        return [*network, logits_of(weights) @ np.linalg.pinv(last_means(network), _FAINT)]

    def starting_norm(self, weights: Factors) -> float:
        """The geometric mean of the norms, which leaves the logits as they are."""
        return math.exp(np.log([float(np.linalg.norm(factor)) or 1 for factor in weights]).mean())

    def write_gradient(
        self, program: Program, factors: Sequence[Matrix], gradients: Sequence[Matrix]
    ) -> dict[Matrix, FloatArray]:
        logits = _Logits(program, factors)
        pushes, delta = program.matrix(logits.K, logits.K), program.matrix(logits.K, logits.K)
        logits.chain.forward()
        self._write_pushes(logits, pushes)
        # Summing the pushes keeps the digits that 1 - p would lose, for p near 1.
        logits.row_sums(delta, pushes)
        program.multiply(delta, delta, logits.is_right)
        program.combine(delta, program.one, pushes, program.scalar(-1), delta)
        logits.chain.backward(delta, gradients, [program.one] * len(factors))
        return logits.constants


@dataclass(frozen=True)
class SoftmaxLoss(_WithClassifier):
    """The loss at one mean decay λ. The descent is on the loss over λ."""

    mean_decay: float

    def score(self, weights: Factors) -> float:
        loss = rescaled_loss(weights, self.mean_decay)
        return math.log(loss) if loss < _NEARLY_ALL * math.log(len(weights[-1])) else math.inf

    @property
    def _usual_margin(self) -> float:
        return usual_mean_margin(self.mean_decay)

    def _write_pushes(self, logits: _Logits, out: Matrix) -> None:
        program = logits.program
        program.softmax(out, logits.values)
        program.multiply(out, out, logits.is_wrong)
        program.multiply(out, out, program.scalar(1 / (logits.K * self.mean_decay)))


@dataclass(frozen=True)
class MarginIndex(_WithClassifier):
    """log κ: the least norms at which every margin is 1, by an augmented Lagrangian."""

    def score(self, weights: Factors) -> float:
        return log_margin_index(weights)

    @property
    def _usual_margin(self) -> float:
        return MEAN_OVER_LEAST_MARGIN

    def _write_pushes(self, logits: _Logits, out: Matrix) -> None:
        """max(0, y + ρ (1 - margin)), after which the multipliers y move towards that."""
        program, K = logits.program, logits.K
        one, minus_one = program.one, program.scalar(-1)
        multipliers, shortfall = program.matrix(K, K), program.matrix(K, K)
        program.multiply(out, logits.values, logits.is_right)
        logits.row_sums(shortfall, out)
        program.combine(shortfall, one, logits.values, minus_one, shortfall)
        program.add(shortfall, shortfall, logits.is_wrong)

        # At a minimum the multipliers add up to a factor's squared norm.
        stiffness = program.scalar()
        program.dot(stiffness, logits.first_factor, logits.first_factor)
        program.multiply(stiffness, stiffness, program.scalar(_STIFFNESS / K))
        program.combine(out, one, multipliers, stiffness, shortfall)
        program.maximum(out, out, program.zero)
        program.multiply(out, out, logits.is_wrong)
        kept, moved = program.scalar(1 - _MULTIPLIER_RATE), program.scalar(_MULTIPLIER_RATE)
        program.combine(multipliers, kept, multipliers, moved, out)
