"""The losses of DNC and SRG over arrays of problems."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory.theory import _scale, _shapes
from collapsetheory.theory._arithmetic import FLOAT
from collapsetheory.theory._blocks import Shape, inverse_trace, log_product
from collapsetheory.theory._construction import thresholds
from collapsetheory.theory._cross_entropy import softmax_index
from collapsetheory.theory._dnc_srg import check_srg, neighbours
from collapsetheory.theory._problem import MAX_K, MAX_L, MAX_N, check_decay

MAX_CELLS = 10**7
_CHUNK = 2**13  # problems at a time, which keeps the work in the cache


class Grid(NamedTuple):
    """Problems as flat arrays."""

    L: np.ndarray
    K: np.ndarray
    log_decays: np.ndarray  # log Lambda

    def __call__(self, index: Any) -> "Grid":
        return Grid(*(x[index] for x in self))


class Batch(NamedTuple):
    """One block for each of some cells of a grid."""

    cells: np.ndarray
    log_cost: np.ndarray
    values: np.ndarray
    counts: np.ndarray
    mass: np.ndarray


Measure = Callable[[Grid, Batch], np.ndarray]


def dnc_loss(
    L: ArrayLike,
    K: ArrayLike,
    n: ArrayLike = 1,
    weight_decay: ArrayLike = 1e-3,
    feature_decay: ArrayLike | None = None,
) -> np.ndarray:
    """Return ``dnc(DUFM(...)).loss`` over arrays, which broadcast against each other.

    Examples:
        >>> dnc_loss(L=[3, 4], K=10, weight_decay=[[0.004], [0.1]]).round(4)
        array([[0.0792, 0.0992],
               [0.5   , 0.5   ]])
    """
    grid, shape = make_grid(L, K, n, weight_decay, feature_decay)
    return over_dnc(grid, block_loss).reshape(shape)


def srg_loss(
    L: ArrayLike,
    K: ArrayLike,
    n: ArrayLike = 1,
    weight_decay: ArrayLike = 1e-3,
    feature_decay: ArrayLike | None = None,
) -> np.ndarray:
    """Return ``srg(DUFM(...)).loss`` over arrays, which broadcast against each other.

    Examples:
        >>> srg_loss(L=4, K=[10, 11, 12], weight_decay=0.004).round(4)
        array([0.0809, 0.0907, 0.1006])
    """
    grid, shape = make_grid(L, K, n, weight_decay, feature_decay)
    return srg_losses(grid).reshape(shape)


def make_grid(
    L: ArrayLike, K: ArrayLike, n: ArrayLike, weight_decay: ArrayLike, feature_decay: Any
) -> tuple[Grid, tuple[int, ...]]:
    """Check the arguments, and return their cells and their broadcast shape."""
    arrays = [
        _checked("L", L, lambda name, x: whole(name, x, most=MAX_L)),
        _checked("K", K, lambda name, x: whole(name, x, most=MAX_K)),
        _checked("n", n, lambda name, x: whole(name, x, most=MAX_N)),
        _checked("weight_decay", weight_decay, check_decay),
        _checked(
            "feature_decay", weight_decay if feature_decay is None else feature_decay, check_decay
        ),
    ]
    try:
        together = np.broadcast(*arrays)
    except ValueError:
        raise InputError(
            f"the arguments must broadcast together, got shapes {[x.shape for x in arrays]}"
        ) from None
    if together.size > MAX_CELLS:
        raise InputError(f"one call takes up to {MAX_CELLS:,} problems, got {together.size:,}")
    L, K, n, weight_decay, feature_decay = (x.ravel() for x in np.broadcast_arrays(*arrays))
    return Grid(L, K, np.log(n * feature_decay) + L * np.log(weight_decay)), together.shape


def _checked(name: str, value: ArrayLike, check: Callable[[str, Any], Any]) -> np.ndarray:
    array = np.asarray(value)
    if array.dtype.kind not in "iuf":
        raise InputError(f"{name} must be a number or an array of numbers, got {value!r}")
    if array.size:
        fractional = array[array != np.floor(array)][:1]
        for suspect in (array.min(), array.max(), *fractional):
            check(name, suspect.item())
    return array.astype(float)


def block_loss(grid: Grid, batch: Batch) -> np.ndarray:
    """Each block's share of its problem's loss."""
    a = _scale.price(FLOAT, *grid, batch.log_cost)
    return _scale.reduce(a, grid.L, grid.K, batch.values, batch.counts).loss


def block_cost_index(grid: Grid, batch: Batch) -> np.ndarray:
    trace = inverse_trace(list(zip(batch.values, batch.counts, strict=True)))
    return np.exp((batch.log_cost + np.log(trace)) / (grid.L + 1))


def block_threshold(grid: Grid, batch: Batch) -> np.ndarray:
    return thresholds(grid.L, batch.log_cost, batch.values, batch.counts) / grid.K


def block_softmax_index(grid: Grid, batch: Batch) -> np.ndarray:
    trace = inverse_trace(list(zip(batch.values, batch.counts, strict=True)))
    return softmax_index(FLOAT, grid.L, grid.K, batch.log_cost, trace, batch.mass)


def least_srg(grid: Grid, measure: Measure) -> np.ndarray:
    """The lower of SRG's two candidates, by a measure that adds over blocks."""
    block, rest, deleted = over_srg(grid, measure)
    return np.fmin(block + np.nan_to_num(rest), deleted)


def srg_losses(grid: Grid) -> np.ndarray:
    """SRG's loss. The shares of two zero blocks can add to 1/2 with an error in the last bit."""
    losses = least_srg(grid, block_loss)
    return np.where(losses > 0.5 - 1e-16, 0.5, losses)


def over_dnc(grid: Grid, measure: Measure) -> np.ndarray:
    """Measure DNC in every cell."""
    return _in_chunks(grid, lambda g: _measured(g, measure, [_dnc(g, g.K > 0, g.K)]))[0]


def over_srg(grid: Grid, measure: Measure) -> np.ndarray:
    """Measure SRG's triangular block, the DNC block beside it, and the block with deletions.

    NaN stands where there is no such block.
    """
    if grid.L.size:
        check_srg(int(grid.L.min()), int(grid.K.min()))

    def chunk(g: Grid) -> np.ndarray:
        r, rest, surplus = (np.asarray(x, dtype=float) for x in neighbours(g.K))
        summed, small, large = r >= 4, r == 3, (r > 3) & (rest > 0)
        batches = [
            _batch(g, summed, _shapes.srg_shape(r[summed])),
            _dnc(g, large, rest),
            _batch(g, large, _shapes.deleted_srg_shape(FLOAT, r[large] + 1, surplus[large])),
            _batch(g, small, _shapes.deleted_octahedron_shape(FLOAT, r[small] + 1, surplus[small])),
        ]
        found = _measured(g, measure, batches)
        return np.stack([found[0], found[1], np.fmin(found[2], found[3])])

    return _in_chunks(grid, chunk)


def _dnc(grid: Grid, mask: np.ndarray, classes: np.ndarray) -> Batch:
    return _batch(grid, mask, _shapes.dnc_shape(classes[mask]))


def _batch(grid: Grid, mask: np.ndarray, shape: Shape) -> Batch:
    L = grid.L[mask]
    shallow, deep = (
        log_product(FLOAT, shape.cost_factors(FLOAT, L, flag)) for flag in (True, False)
    )
    values, counts = np.array(shape.after).swapaxes(0, 1)
    return Batch(np.flatnonzero(mask), np.where(L == 2, shallow, deep), values, counts, shape.mass)


def _measured(grid: Grid, measure: Measure, batches: Sequence[Batch]) -> np.ndarray:
    """One row for each batch. They are measured as one, which is faster on small grids."""
    cells = np.concatenate([batch.cells for batch in batches])
    row = np.repeat(np.arange(len(batches)), [batch.cells.size for batch in batches])
    shape = (max(len(batch.values) for batch in batches), cells.size)
    joined = Batch(
        cells, np.empty(cells.size), np.ones(shape), np.zeros(shape), np.empty(cells.size)
    )
    for j, batch in enumerate(batches):
        own, pairs = row == j, len(batch.values)
        joined.log_cost[own], joined.mass[own] = batch.log_cost, batch.mass
        joined.values[:pairs, own], joined.counts[:pairs, own] = batch.values, batch.counts
    found = np.full((len(batches), grid.L.size), np.nan)
    found[row, cells] = measure(grid(cells), joined)
    return found


def _in_chunks(grid: Grid, function: Callable[[Grid], np.ndarray]) -> np.ndarray:
    starts = range(0, max(grid.L.size, 1), _CHUNK)
    return np.hstack([function(grid(slice(start, start + _CHUNK))) for start in starts])
