"""A plain network inside a residual one, with the spare blocks as an amplifier of low rank.

Each layer of the plain *core* gets neurons of its own, so the shortcuts only carry what is already
there. A core of depth L then has exactly its plain loss.

A core of depth 2, with M1 = T >= 0 of rank r and the weights U, leaves blocks to spare. Block l
multiplies T by 1 + w_l, through a projection that costs r w_l², and adds ε_l σ(U T) to the last
neurons. With G_l = (1 + w_1) ... (1 + w_(l-1)), the cheapest ε_l is in proportion to G_l/λ_l. All
blocks together then act as one plain layer, whose decay is 1/Σ (G_l²/λ_l).
"""

from dataclasses import replace
from itertools import accumulate, compress, pairwise
from typing import Annotated, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.atlas.residual._cores import Core
from collapsetheory.atlas.residual._network import ResidualNetwork
from collapsetheory.theory.blocks import directions
from collapsetheory.theory.model import DUFM, Construction, derived_from

PerBlock: TypeAlias = Annotated[FloatArray, "block"]

_MOST_ROUNDS = 30  # of choosing the gains and the scale in turn; five are usual
_SETTLED = 1e-9  # the relative fall of the loss at which those rounds end
_MOST_LOG_GAIN = 300.0  # of one block; the square of a larger gain would overflow


class Amplified(ResidualNetwork):
    """A core at the given gains, and at the scale that is best for those.

    Attributes:
        core: The plain network.
        gains: w_l, for each block that reads the core's last but one layer. The last is 0.
        rank: That of the amplifier, which leaves out the core's blocks that are zero.
    """

    def __init__(self, problem: DUFM, core: Core, gains: PerBlock) -> None:
        self.problem, self.core, self.gains = problem, core, gains
        self._depth = depth = len(core.widths)
        self._decays = np.array(problem.weight_decays[depth - 2 : -1])
        decay = float(np.exp(-np.logaddexp.reduce(_log_shares(np.log1p(gains), self._decays))))
        decays = [*problem.weight_decays[: depth - 2], decay, problem.weight_decays[-1]]
        plain = replace(problem, L=depth, weight_decay=decays, residual=False, width=None)
        self._plain = Construction(plain, core.blocks)
        self.rank = sum(compress(core.ranks, self._plain.scales))

        how = f"amplified at rank {self.rank}" if gains.any() else "beside the shortcuts"
        self.origin = f"{self._plain.origin}, {how}"
        self.citation = derived_from(self._plain.citation)
        self.scales, self.fit = self._plain.scales, self._plain.fit
        self.penalty = self._plain.penalty + self.rank * float(self._decays @ gains**2) / 2

    @classmethod
    def best(cls, p: DUFM, core: Core) -> "Amplified":
        """Choose the gains for exact outputs, and then the scale and the gains in turn."""
        best = cls(p, core, np.zeros(p.L - len(core.widths) + 1))
        if not core.ranks or len(best.gains) == 1:
            return best
        # The core's three factors each pay κ λ̄/2 for exact outputs.
        exact_penalty = 3 / 2 * best._plain.cost_index * best._plain.problem.mean_decay
        best = best._with_cheapest_gains(exact_penalty)
        for _ in range(_MOST_ROUNDS):
            if best.is_zero:
                break
            last, best = best, best._with_cheapest_gains(best._plain.penalty)
            if best.loss > last.loss * (1 - _SETTLED):
                break
        return best

    @property
    def widths(self) -> tuple[int, ...]:
        return (sum(self.core.widths),) * self.problem.L

    @property
    def ranks(self) -> tuple[int, ...]:
        """A core of depth 2 gives them without matrices, as its last means have full rank."""
        if self._depth > 2:
            return super().ranks
        served = sum(block.K for block in compress(self.core.blocks, self.scales))
        return (self.rank or self._plain.ranks[0], *[served] * (self.problem.L - 1))

    def _with_cheapest_gains(self, core_penalty: float) -> "Amplified":
        """Minimise the penalty of the outputs for which the core now pays `core_penalty`.

        The core's three factors pay equally, so its penalty goes as the cube root of its decay.
        """
        from scipy.optimize import minimize

        log_price = np.log(core_penalty) - np.log(self._plain.problem.weight_decays[0]) / 3
        log_costs = np.log((self.rank or sum(self.core.ranks)) * self._decays / 2)

        def log_penalty(log_growths: PerBlock) -> tuple[float, PerBlock]:
            """Return its logarithm, and the gradient of that in each log(1 + w_l)."""
            log_shares = _log_shares(log_growths, self._decays)
            log_total = np.logaddexp.reduce(log_shares)
            shares = np.exp(log_shares - log_total)
            later_shares = np.cumsum(shares[::-1])[::-1] - shares
            gains = np.expm1(log_growths)
            with np.errstate(divide="ignore"):
                of_blocks = log_costs + 2 * np.log(gains)
                slopes = log_costs + np.log(2 * gains) + log_growths
            of_core = log_price - log_total / 3
            total = np.logaddexp(of_core, np.logaddexp.reduce(of_blocks))
            return total, np.exp(slopes - total) - 2 / 3 * np.exp(of_core - total) * later_shares

        # The last block has no later one to amplify for.
        bounds = [(0.0, _MOST_LOG_GAIN)] * (len(self.gains) - 1) + [(0.0, 0.0)]
        found = minimize(log_penalty, np.log1p(self.gains), jac=True, bounds=bounds)
        return Amplified(self.problem, self.core, np.expm1(found.x))

    def _collapsed_weights(self) -> list[FloatArray]:
        p, width = self.problem, self.width
        M1, *steps, last_step, classifier = self._plain._collapsed_weights()
        layers = [slice(*ends) for ends in pairwise(accumulate(self.core.widths, initial=0))]
        blocks = np.zeros((p.L - 1, width, width))
        for block, W, (read, written) in zip(blocks, steps, pairwise(layers), strict=False):
            block[written, read] = W

        log_shares = _log_shares(np.log1p(self.gains), self._decays)
        shares = np.exp(log_shares - np.logaddexp.reduce(log_shares))
        parts = shares / np.cumprod([1, *(1 + self.gains[:-1])])
        blocks[self._depth - 2 :, layers[-1], layers[-2]] = np.multiply.outer(parts, last_step)
        if self.gains.any():
            basis = directions(M1).left
            blocks[:, layers[0], layers[0]] = np.multiply.outer(self.gains, basis @ basis.T)
        return [
            np.pad(M1, ((0, width - len(M1)), (0, 0))),
            *blocks,
            np.pad(classifier, ((0, 0), (layers[-1].start, 0))),
        ]


def _log_shares(log_growths: PerBlock, decays: PerBlock) -> PerBlock:
    """log(G_l²/λ_l) from each log(1 + w_l). The blocks make the last layer in this proportion."""
    return 2 * (np.cumsum(log_growths) - log_growths) - np.log(decays)
