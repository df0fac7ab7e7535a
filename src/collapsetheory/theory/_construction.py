"""A direct sum of blocks, scaled for one problem."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from collapsetheory._errors import InputError
from collapsetheory.theory import _scale
from collapsetheory.theory._arithmetic import FLOAT, Number, intervals, precise
from collapsetheory.theory._blocks import Block, Layer, columns
from collapsetheory.theory._problem import DUFM
from collapsetheory.theory._solution import Solution, Spectrum

if TYPE_CHECKING:
    from collapsetheory.theory.symbolic import Formulas


class Construction(Solution):
    """Blocks on disjoint classes, each at the scale that minimises its share of the loss.

    Attributes:
        blocks: The blocks, in the order of their classes.
    """

    def __init__(self, problem: DUFM, blocks: Sequence[Block], origin: str = "") -> None:
        self.problem, self.blocks = problem, tuple(blocks)
        self.origin = origin or " + ".join(block.name for block in blocks)
        self.rivals: Sequence[Block] = ()  # blocks that would be chosen instead at other decays
        self._reduce()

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
        return math.fsum(block.cost_index(FLOAT) for block in self.blocks)

    @cached_property
    def beats_dnc(self) -> bool:
        """Whether it is proved to beat DNC at every decay at which DNC is not zero."""
        return self.cost_index < self.problem.K * (1 + 1e-6) and beats_dnc(self.blocks)

    @cached_property
    def threshold(self) -> float:
        blocks = [*self.blocks, *self.rivals]
        log_costs = np.array([block.log_cost(FLOAT) for block in blocks])
        spectra = columns([block.spectrum(FLOAT) for block in blocks])
        return float(thresholds(self.problem.L, log_costs, *spectra).max() / self.problem.K)

    @property
    def formulas(self) -> "Formulas":
        from collapsetheory.theory import symbolic

        return symbolic.of_blocks(self.problem.K, self.blocks)

    @cached_property
    def _layers(self) -> list[list[Layer]]:
        return [block.layers() for block in self.blocks]

    @property
    def widths(self) -> tuple[int, ...]:
        return tuple(sum(x.width for x in layer) for layer in zip(*self._layers, strict=True))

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
        for b in np.flatnonzero(self.scales):
            with np.errstate(over="ignore"):
                gains = np.exp(np.clip(np.cumsum(self._log_gains(b)), -700, None))
            for found, gain, layer in zip(pairs, gains, self._layers[b], strict=True):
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
            starts, ends = ends, ends + [block.K, *(x.width for x in self._layers[b]), block.K]  # noqa: RUF005
            if not self.scales[b]:
                continue
            factors, log_gains = block.factors(), self._log_gains(b)
            factors.append(self._classifier(b, block.last_means(factors)))
            gains = np.exp([*log_gains, -math.fsum(log_gains)])
            for l, (factor, gain) in enumerate(zip(factors, gains, strict=True)):
                weights[l][starts[l + 1] : ends[l + 1], starts[l] : ends[l]] = gain * factor
        return weights


def beats_dnc(blocks: Sequence[Block]) -> bool:
    """Return whether interval arithmetic shows that the blocks' cost index is below K."""
    with intervals() as m:
        return bool(sum(b.cost_index(m) for b in blocks) < sum(b.K for b in blocks))


def thresholds(L: Number, log_cost: Number, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return K times the mean decay from which each block is zero."""
    return np.exp((L * np.log(_scale.critical_price(L, values, counts)[0]) - log_cost) / (L + 1))


def construct(p: DUFM, purpose: str, *candidates: Sequence[Block]) -> Construction:
    """Return the direct sum with the lowest loss among those that fit the problem's width."""
    p.require(purpose, "width")
    solutions = [Construction(p, blocks) for blocks in candidates]
    fitting = [s for s in solutions if p.width is None or s.width <= p.width]
    if not fitting:
        needed = min(s.width for s in solutions)
        raise InputError(f"{purpose} needs a width of {needed}, and the problem has {p.width}")
    best = min(fitting, key=lambda s: (s.loss, s.cost_index))
    best.rivals = [block for s in fitting if s is not best for block in s.blocks]
    return best


def direct_sum(p: DUFM, *parts: Construction) -> Construction:
    """Return the block-diagonal network of several constructions, scaled for `p`.

    Args:
        p: The whole problem.
        parts: Solutions with `p.L` layers, whose classes add up to `p.K`. Their own decays play no
            part: each block gets the scale that is best in `p`.

    Examples:
        >>> import collapsetheory as ct
        >>> parts = ct.srg(ct.DUFM(4, 10)), ct.dnc(ct.DUFM(4, 2))
        >>> round(ct.direct_sum(ct.DUFM(4, 12), *parts).cost_index, 4)
        10.1681
    """
    if not all(isinstance(part, Construction) for part in parts):
        raise InputError(f"each part must be a construction, such as ct.srg(p), got {parts}")
    sizes = [(part.problem.L, part.problem.K) for part in parts]
    if {L for L, _ in sizes} != {p.L} or sum(K for _, K in sizes) != p.K:
        raise InputError(f"the parts must have L={p.L} and {p.K} classes in all, got (L, K) = {sizes}")
    return construct(p, "this direct sum", [block for part in parts for block in part.blocks])
