"""Constructions under cross-entropy.

The classifier is the cheapest one whose logits are a simplex, alpha (I - J/K). The loss then
depends on the blocks through one number, so comparing cost indices decides every decay.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from collapsetheory._core.errors import InputError
from collapsetheory.theory._arithmetic import FLOAT, Arithmetic, Number, precise
from collapsetheory.theory._blocks import Block
from collapsetheory.theory._construction import Construction
from collapsetheory.theory._fits import Softmax


def softmax_index(
    m: Arithmetic, L: Number, K: Number, log_cost: Number, trace: Number, mass: Number
) -> Number:
    """A block's cost index, from the trace and the sum of its inverse Gram matrix."""
    return m.exp((log_cost + m.log(trace - mass / K)) / (L + 1))


class SoftmaxConstruction(Construction):
    """Blocks on disjoint classes, under one simplex classifier."""

    def _reduce(self) -> None:
        p = self.problem
        if self.cost_index == np.inf:
            raise InputError(
                f"under cross-entropy the last class means must have rank K, and those of "
                f"{self.origin} do not"
            )
        best = Softmax(p.K - 1).minimise(p.L, np.array([self.cost_index * p.mean_decay]))
        alpha, self.fit, self.penalty = (x.item() for x in best)
        shares = np.array([self._cost_index(FLOAT, block) for block in self.blocks])
        self.scales, self._penalties = (alpha,) * len(shares), self.penalty * shares / shares.sum()

    def _cost_index(self, m: Arithmetic, block: Block) -> Number:
        p = self.problem
        return softmax_index(m, p.L, p.K, block.log_cost(m), block.inverse_trace(m), block.mass(m))

    def _dnc_cost_index(self, m: Arithmetic) -> Number:
        L, K = self.problem.L, m.number(self.problem.K)
        return softmax_index(m, L, K, L * m.log(K), K, K)

    def _thresholds(self, blocks: Sequence[Block]) -> tuple[float, ...]:
        critical = Softmax(self.problem.K - 1).critical(self.problem.L).item()
        return (critical / self.cost_index,) * len(blocks)

    def _precise_loss(self, mp: Any) -> Number:
        p, m = self.problem, precise(mp)
        x = sum(self._cost_index(m, block) for block in self.blocks) * p.mean_decay_in(m)
        return Softmax(p.K - 1).minimise_precisely(mp, p.L, x)

    def _weakest_read(self, b: int) -> float:
        return 0.0

    def _classifier(self, b: int, means: np.ndarray) -> np.ndarray:
        return self.scales[b] * np.linalg.pinv(means)

    def _collapsed_weights(self) -> list[np.ndarray]:
        *hidden, W = super()._collapsed_weights()
        return [*hidden, W - W.mean(0)]
