"""A direct sum of blocks, scaled for one problem."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from collapsetheory.theory import _scale
from collapsetheory.theory._arithmetic import FLOAT, Arithmetic, Number, intervals, precise
from collapsetheory.theory._blocks import Block, Layer, columns
from collapsetheory.theory._citations import derived_from
from collapsetheory.theory._noise import SIGNIFICANT
from collapsetheory.theory._problem import DUFM
from collapsetheory.theory._solution import Solution, Spectrum
from collapsetheory.theory._surgery import unit

if TYPE_CHECKING:
    from collapsetheory.theory.symbolic import Formulas


class Construction(Solution):
    """Blocks on disjoint classes, each at the scale that minimises its share of the loss.

    Attributes:
        blocks: The blocks, in the order of their classes.
    """

    def __init__(self, problem: DUFM, blocks: Sequence[Block]) -> None:
        self.problem, self.blocks = problem, tuple(blocks)
        self.origin = " + ".join(block.name for block in blocks)
        self.rivals: Sequence[Block] = ()  # another form, which can win at other decays
        self.citation = self._credit()
        self._reduce()

    def _credit(self) -> str:
        own = [block for block in self.blocks if block.family not in ("DNC", "zero")]
        sources = [block.citation for block in own or self.blocks]
        if self.problem.loss != "squared":
            sources = [derived_from(source) for source in sources]
        return "; ".join(dict.fromkeys(sources))

    def _weakest_read(self, b: int) -> float:
        return math.sqrt(SIGNIFICANT / self.scales[b])

    def _reduce(self) -> None:
        p = self.problem
        log_costs = np.array([block.log_cost(FLOAT) for block in self.blocks])
        a = _scale.price(FLOAT, p.L, p.K, p.log_decay_product(FLOAT), log_costs)
        spectra = columns([block.spectrum(FLOAT) for block in self.blocks])
        best = _scale.reduce(a, p.L, p.K, *spectra)
        self.scales, self._penalties = tuple(best.scale.tolist()), best.penalty
        self.fit = 0.5 if self.is_zero else math.fsum(best.fit)
        self.penalty = math.fsum(best.penalty)

    @cached_property
    def cost_index(self) -> float:
        if not all(block.full_rank for block in self.blocks):
            return math.inf
        return math.fsum(self._cost_index(FLOAT, block) for block in self.blocks)

    def _cost_index(self, m: Arithmetic, block: Block) -> Number:
        return block.cost_index(m)

    def _dnc_cost_index(self, m: Arithmetic) -> Number:
        return m.number(self.problem.K)

    @cached_property
    def beats_dnc(self) -> bool:
        """Whether it is proved to beat DNC at every decay at which DNC is not zero."""
        if not self.cost_index < self._dnc_cost_index(FLOAT) * (1 + 1e-6):
            return False
        with intervals() as m:
            return bool(sum(self._cost_index(m, b) for b in self.blocks) < self._dnc_cost_index(m))

    @cached_property
    def thresholds(self) -> tuple[float, ...]:
        return self._thresholds(self.blocks)

    @cached_property
    def threshold(self) -> float:
        return max(self._thresholds([*self.blocks, *self.rivals]))

    def _thresholds(self, blocks: Sequence[Block]) -> tuple[float, ...]:
        log_costs = np.array([block.log_cost(FLOAT) for block in blocks])
        values, counts = columns([block.spectrum(FLOAT) for block in blocks])
        live, found = values.any(0), np.zeros(len(blocks))
        found[live] = thresholds(self.problem.L, log_costs[live], values[:, live], counts[:, live])
        return tuple((found / self.problem.K).tolist())

    @property
    def formulas(self) -> "Formulas":
        from collapsetheory.theory import symbolic

        return symbolic.of_blocks(self.problem, self.blocks, self.rivals)

    @cached_property
    def _layers(self) -> list[list[Layer]]:
        return [block.layers() for block in self.blocks]

    @property
    def widths(self) -> tuple[int, ...]:
        return tuple(map(sum, zip(*(block.widths for block in self.blocks), strict=True)))

    def joined(self) -> list[np.ndarray]:
        """Return block-diagonal M1, W1, ..., W_{L-1} that attain the cost index."""
        from scipy.linalg import block_diag

        parts = []
        for block in self.blocks:
            index = block.cost_index(FLOAT) if block.full_rank else block.K
            parts.append([x * math.sqrt(index) for x in unit(block.factors())])
        return [block_diag(*layer) for layer in zip(*parts, strict=True)]

    def _precise_loss(self, mp: Any) -> Number:
        p, m = self.problem, precise(mp)
        total = 0
        for block in self.blocks:
            a = _scale.price(m, p.L, p.K, p.log_decay_product(m), block.log_cost(m))
            total += _scale.reduce_precisely(mp, a, p.L, p.K, block.spectrum(m))
        return total

    def _log_gains(self, b: int) -> np.ndarray:
        """The log of the multiplier of each factor of block b, which makes all pay the same."""
        p = self.problem
        decays = np.array([p.N / p.K * p.feature_decay, *p.weight_decays[:-1]])
        norms = np.array([layer.norm for layer in self._layers[b]])
        return (np.log(2 * self._penalties[b] / (p.L + 1) / decays) - np.log(norms)) / 2

    def _spectra(self, before: bool) -> tuple[Spectrum, ...]:
        pairs: list[list[tuple[float, float]]] = [[] for _ in range(self.problem.L)]
        for b in np.flatnonzero(self.scales).tolist():
            with np.errstate(over="ignore"):
                gains = np.exp(np.clip(np.cumsum(self._log_gains(b)), -700, None))
            layers = self.blocks[b].counted_layers(self._weakest_read(b))
            for found, gain, layer in zip(pairs, gains, layers, strict=True):
                spectrum = layer.before if before else layer.after
                found += [(gain * math.sqrt(s), count) for s, count in spectrum if s]
        return tuple(map(Spectrum.of, pairs))

    def _classifier(self, b: int, means: np.ndarray) -> np.ndarray:
        """The last layer for block b's unscaled class means."""
        return self.blocks[b].classifier(means, self.scales[b])

    def _collapsed_weights(self) -> list[np.ndarray]:
        sizes = (self.problem.K, *self.widths, self.problem.K)
        weights = [np.zeros(shape) for shape in zip(sizes[1:], sizes, strict=False)]
        ends = np.zeros(len(sizes), dtype=int)
        for b, block in enumerate(self.blocks):
            starts, ends = ends, ends + [block.K, *block.widths, block.K]  # noqa: RUF005
            if not self.scales[b]:
                continue
            factors, log_gains = block.factors(), self._log_gains(b)
            factors.append(self._classifier(b, block.last_means()))
            gains = np.exp([*log_gains, -math.fsum(log_gains)])
            for l, (factor, gain) in enumerate(zip(factors, gains, strict=True)):
                weights[l][starts[l + 1] : ends[l + 1], starts[l] : ends[l]] = gain * factor
        return weights


def thresholds(L: Number, log_cost: Number, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return K times the mean decay from which each block is zero."""
    return np.exp((L * np.log(_scale.critical_price(L, values, counts)[0]) - log_cost) / (L + 1))
