"""LayerNorm and its gradient for one row, compiled for the CPU.

A row's padding is zero when it comes in, and when it goes out.
"""

import math

from collapsetheory.solvers.engine.vectors import (
    Pointer,
    compiled,
    first_lanes,
    lane_mean,
    lanes_of,
    load,
    multiply_add,
    spread,
    store,
)


@compiled
def normalise_row(out: Pointer, x: Pointer, columns: int, eps: float, gain: Pointer) -> None:
    """Carry out `Program.normalise`, and write the row's g to `gain`."""
    lanes, mean = lanes_of(x), spread(_mean(x, columns))
    for j in range(0, columns, lanes):
        store(out, j, first_lanes(load(x, j) - mean, columns - j))
    gain[0] = 1 / math.sqrt(_mean_product(out, out, columns) + eps)
    inverse = spread(gain[0])
    for j in range(0, columns, lanes):
        store(out, j, inverse * load(out, j))


@compiled
def normalise_row_back(out: Pointer, x: Pointer, y: Pointer, columns: int, gain: Pointer) -> None:
    """Carry out `Program.normalise_back`."""
    mean, along = spread(_mean(x, columns)), spread(_mean_product(x, y, columns))
    inverse = spread(gain[0])
    for j in range(0, columns, lanes_of(x)):
        across = load(x, j) - multiply_add(along, load(y, j), mean)
        store(out, j, first_lanes(inverse * across, columns - j))


@compiled
def _mean(x: Pointer, columns: int) -> float:
    total = load(x, 0)
    for j in range(lanes_of(x), columns, lanes_of(x)):
        total = total + load(x, j)
    return lane_mean(total, columns)


@compiled
def _mean_product(x: Pointer, y: Pointer, columns: int) -> float:
    total = load(x, 0) * load(y, 0)
    for j in range(lanes_of(x), columns, lanes_of(x)):
        total = multiply_add(load(x, j), load(y, j), total)
    return lane_mean(total, columns)
