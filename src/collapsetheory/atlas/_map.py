"""The best known solution in each cell of a phase map."""

from dataclasses import dataclass

import numpy as np

from collapsetheory.atlas import _best, _catalogue, store
from collapsetheory.theory import PhaseMap, _losses
from collapsetheory.theory._choice import scaled
from collapsetheory.theory._phase_map import softmax_losses


@dataclass(frozen=True, eq=False)
class BestMap:
    """Arrays in the shape of a `PhaseMap`. They cover K <= 100, and hold NaN, 0 or "" beyond.

    Attributes:
        loss: The loss of `best_known`.
        ratio: That over DNC's.
        rank: The rank of its first layer.
        origin: Its blocks, or "zero".
        dnc_beaten: Whether some solution is proved to beat DNC at every decay at which DNC is not
            zero. Where SRG is such a solution, this holds for any K.
    """

    loss: np.ndarray
    ratio: np.ndarray
    rank: np.ndarray
    origin: np.ndarray
    dnc_beaten: np.ndarray


def best_map(phases: PhaseMap) -> BestMap:
    """Return `best_known` for the cells of a map.

    Examples:
        >>> from collapsetheory.theory import phase_map
        >>> best_map(phase_map(L=3, K=[6, 7])).dnc_beaten
        array([[False,  True]])
    """
    shape, squared = phases.L.shape, phases.loss == "squared"
    loss, rank, origin = np.full(shape, np.nan), np.zeros(shape, int), np.full(shape, "", object)
    beaten = phases.proved.copy()
    for L in np.unique(phases.L).tolist() if phases.K.min() <= _best.EXHAUSTIVE else ():
        mask = (phases.L == L) & (phases.K <= _best.EXHAUSTIVE)
        grid, classes = phases.grid(mask.ravel()), phases.K[mask].tolist()
        blocks = _catalogue.parts(L, max(classes), store.shipped())
        prices = _best.shares(blocks, grid, _best.measure_of(phases.loss))
        sums = _best.partitions(blocks, prices, classes)
        rows = {id(block): row for row, block in enumerate(blocks)}
        own = [[prices[rows[id(b)], j] for b in found] for j, found in enumerate(sums)]
        totals = np.array([sum(x) for x in own])
        loss[mask] = totals if squared else softmax_losses(grid, totals)
        live = [
            [b for b, share in zip(found, x, strict=True) if not squared or share < b.K / (2 * K)]
            for found, x, K in zip(sums, own, classes, strict=True)
        ]
        rank[mask] = [sum(b.widths[0] for b in found) for found in live]
        origin[mask] = [" + ".join(b.name for b in _best.merged(found)) for found in sums]
        if (unproved := mask & ~beaten).any():
            grid = phases.grid(unproved.ravel())
            index = _losses.block_cost_index if squared else _losses.block_softmax_index
            sums = _best.partitions(blocks, _best.shares(blocks, grid, index), phases.K[unproved])
            pairs = zip(phases.problems(unproved), sums, strict=True)
            beaten[unproved] = [scaled(p, _best.merged(found)).beats_dnc for (_, p), found in pairs]
    # Where the best is DNC or SRG, it gets their digits, so that rounding suggests no difference.
    for known in (phases.srg, phases.dnc):
        loss = np.where(np.abs(loss / known - 1) < 1e-13, known, loss)
    zero = (phases.winner == "zero") & (loss == phases.dnc)
    origin[zero], rank[zero] = "zero", 0
    return BestMap(loss, loss / phases.dnc, rank, origin, beaten)
