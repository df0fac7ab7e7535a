"""The best direct sum of known blocks.

A direct sum's loss is the sum of its blocks' shares, so choosing the blocks is a knapsack problem.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory.atlas import _catalogue, store
from collapsetheory.theory import DUFM, Construction, Solution, _losses, dnc, optimum, paired, srg
from collapsetheory.theory._arithmetic import FLOAT
from collapsetheory.theory._blocks import Block, columns
from collapsetheory.theory._choice import construct
from collapsetheory.theory._dnc_srg import dnc_block, lost_block, neighbours, srg_block
from collapsetheory.theory._losses import Batch, Grid, Measure

EXHAUSTIVE = 100  # up to this many classes, every direct sum is considered
_TIE = 3e-14


def best_known(p: DUFM, width: int | None = None) -> Construction:
    """Return the known solution with the lowest loss at the problem's own decays.

    It is the best direct sum of DNC, SRG, the families and the atlas's witnesses, and its `origin`
    names the blocks. Past 100 classes, large blocks are chosen greedily until 100 are left. It is
    an upper bound on the optimum. Its cost index and threshold are those of the blocks chosen.

    Args:
        p: The problem.
        width: The most neurons that a layer may have. The default is the problem's own limit.

    Examples:
        >>> s = best_known(DUFM(L=4, K=10))
        >>> s.origin, round(s.cost_index, 4)
        ('SRG(5)', 8.1681)
    """
    if width is not None:
        p = replace(p, width=min(whole("width", width), p.width or width))
    p.require("best_known", "width", "loss")
    if p.loss != "squared":
        whole("under cross-entropy, L", p.L, 2)
        whole("under cross-entropy, the width", p.width or p.K, p.K)
    grid = Grid(*np.array([[p.L], [p.K], [p.log_decay_product(FLOAT)]]))
    chosen: list[Block] = []
    while (left := p.K - sum(b.K for b in chosen)) > EXHAUSTIVE:
        room = (p.width or np.inf) - sum(max(b.widths) for b in chosen)
        chosen += _large_blocks(p, grid, left, room)
    room = (p.width or np.inf) - sum(max(b.widths) for b in chosen)
    blocks = _catalogue.parts(p.L, left, store.shipped())
    rest = partitions(blocks, shares(blocks, grid, measure_of(p.loss)), [left])[0]
    if sum(max(b.widths) for b in rest) > room:
        rest = _within_width(p, grid, blocks, left, int(room))
    return construct(p, "best_known", merged([*chosen, *rest]))


def entry(L: int, K: int, stored: store.Stored | None = None) -> Construction:
    """Return the atlas's entry: the known construction of least cost index, at a tiny decay.

    Examples:
        >>> entry(3, 7).beats_dnc
        True
    """
    p = DUFM(L, K, weight_decay=1e-15)
    if p.K > EXHAUSTIVE:
        return best_known(p)
    blocks = _catalogue.parts(p.L, p.K, store.shipped() if stored is None else stored)
    indices = shares(blocks, Grid(*np.array([[p.L], [p.K], [0.0]])), _losses.block_cost_index)
    return construct(p, "the atlas", merged(partitions(blocks, indices, [p.K])[0]))


def references(p: DUFM) -> dict[str, Solution]:
    """Return those of "DNC", "SRG", "paired", "best known" and "optimum" that apply to a problem.

    Examples:
        >>> list(references(DUFM(L=3, K=2)))
        ['DNC', 'best known', 'optimum']
    """
    solvers = {
        "DNC": dnc,
        "SRG": srg,
        "paired": paired,
        "best known": best_known,
        "optimum": optimum,
    }
    found = {}
    for name, solve in solvers.items():
        with suppress(InputError):
            found[name] = solve(p)
    return found


def measure_of(loss: str) -> Measure:
    """What adds over blocks and decides the loss."""
    return _losses.block_loss if loss == "squared" else _losses.block_softmax_index


def shares(blocks: Sequence[Block], grid: Grid, measure: Measure) -> np.ndarray:
    """Measure each block (rows) in each problem (columns) that has enough classes for it."""
    found = np.full((len(blocks), grid.K.size), np.inf)
    lengths = np.array([len(b.spectrum(FLOAT)).bit_length() for b in blocks])
    for length in np.unique(lengths):  # spectra of like length go together, to pad less
        rows = np.flatnonzero(lengths == length)
        group = [blocks[row] for row in rows.tolist()]
        values, counts = columns([b.spectrum(FLOAT) for b in group])
        log_cost = np.array([b.log_cost(FLOAT) for b in group])
        needs_mass = measure is _losses.block_softmax_index
        mass = np.array([b.mass(FLOAT) if needs_mass else 0 for b in group])
        j, cells = np.nonzero(np.array([[b.K] for b in group]) <= grid.K)
        batch = Batch(cells, log_cost[j], np.where(counts, values, 1)[:, j], counts[:, j], mass[j])
        found[rows[j], cells] = measure(grid(cells), batch)
    return found


def _handicapped(prices: np.ndarray) -> np.ndarray:
    """Raise later blocks' prices by a hair, so that rounding decides no tie."""
    return prices * (1 + _TIE * np.log2(np.arange(len(prices)) + 1))[:, None]


def partitions(
    blocks: Sequence[Block], prices: np.ndarray, classes: Sequence[int]
) -> list[list[Block]]:
    """Return the cheapest sum with the given number of classes, for each column of `prices`."""
    sizes, prices = np.array([b.K for b in blocks]), _handicapped(prices)
    totals = np.zeros((max(classes) + 1, len(classes)))
    picks = np.zeros(totals.shape, dtype=int)
    for k in range(1, len(totals)):
        fits = np.flatnonzero(sizes <= k)
        options = totals[k - sizes[fits]] + prices[fits]
        totals[k], picks[k] = options.min(0), fits[options.argmin(0)]
    found: list[list[Block]] = [[] for _ in classes]
    for column, k in enumerate(classes):
        while k:
            found[column].append(blocks[picks[k, column]])
            k -= found[column][-1].K
    return found


def merged(blocks: Sequence[Block]) -> list[Block]:
    """Put the largest blocks first, and join all DNC classes, and all lost ones, at the end."""
    kinds = {"DNC": dnc_block, "zero": lost_block}
    result = sorted((b for b in blocks if b.family not in kinds), key=lambda b: -b.K)
    for family, make in kinds.items():
        if classes := sum(b.K for b in blocks if b.family == family):
            result.append(make(blocks[0].L, classes))
    return result


def _within_width(p: DUFM, grid: Grid, blocks: list[Block], K: int, width: int) -> list[Block]:
    """The knapsack problem with the width as a second constraint."""
    blocks = [*blocks, *[lost_block(p.L, 1)] * (p.loss == "squared")]
    prices = _handicapped(shares(blocks, grid, measure_of(p.loss)))[:, 0]
    sizes, widths = np.array([(b.K, max(b.widths)) for b in blocks]).T
    totals = np.zeros((K + 1, width + 1))
    picks, spare = np.zeros(totals.shape, dtype=int), np.arange(width + 1) - widths[:, None]
    for k in range(1, K + 1):
        options = totals[np.maximum(k - sizes, 0)[:, None], np.maximum(spare, 0)] + prices[:, None]
        options[(sizes > k)[:, None] | (spare < 0)] = np.inf
        totals[k], picks[k] = options.min(0), options.argmin(0)
    found = []
    while K:
        pick = picks[K, width]
        found.append(blocks[pick])
        K, width = K - sizes[pick], width - widths[pick]
    return found


def _large_blocks(p: DUFM, grid: Grid, left: int, room: float) -> list[Block]:
    """Copies of the block that saves most over DNC, or else DNC until few classes are left."""
    usable = int(min(left, room))
    if usable <= EXHAUSTIVE:
        return [lost_block(p.L, left - EXHAUSTIVE)]
    blocks: list[Block] = [dnc_block(p.L, usable - EXHAUSTIVE)]
    if p.L > 1:
        blocks.append(srg_block(p.L, int(neighbours(usable).r)))
        blocks += [*_catalogue.sized_blocks(p.L, usable), *_catalogue.graph_blocks(p.L, usable, 2)]
        blocks = [b for b in blocks if max(b.widths) - b.K <= (room - usable) / (usable // b.K)]
    sizes = np.array([b.K for b in blocks])
    prices = _handicapped(shares(blocks, grid, measure_of(p.loss)))[:, 0]
    totals = usable // sizes * prices + usable % sizes * prices[0] / sizes[0]
    best = int(np.argmin(totals))
    return [blocks[best]] * (usable // sizes[best] if best else 1)
