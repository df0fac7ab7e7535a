"""A program's operations for one run, compiled for the CPU by numba.

An instruction arrives as an `Encoded` row of a table. `memory` points to the run's matrices.
"""

import hashlib
import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeAlias, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

from collapsetheory._core.arrays import FloatArray
from collapsetheory.solvers.engine.norms import normalise_row, normalise_row_back
from collapsetheory.solvers.engine.program import PLACE_OF_ONE, Operation
from collapsetheory.solvers.engine.tiles import (
    TILE_ROWS,
    TILE_VECTORS,
    multiply_tile,
    transpose_square,
)
from collapsetheory.solvers.engine.vectors import (
    Pointer,
    compiled,
    first_entry,
    lane_sum,
    lanes_of,
    load,
    maximum,
    moved,
    multiply_add,
    spread,
    sqrt,
    store,
    where_positive,
)


class Encoded(NamedTuple):
    """An instruction as whole numbers. Each matrix or scalar is given by where it starts."""

    operation: int
    out: int
    x: int
    y: int
    z: int
    a: int
    b: int
    rows: int  # of the result, as are the next two; of x in a dot product
    columns: int
    stride: int
    depth: int  # the number of terms in each entry of a product; 0 for all other operations
    x_row_stride: int
    x_depth_stride: int
    y_stride: int
    y_is_transposed: int
    y_is_scalar: int


ROW_DTYPE = np.dtype([(name, np.int64) for name in Encoded._fields])
Table: TypeAlias = NDArray[np.void]  # of that dtype
_Repeat: TypeAlias = Callable[[FloatArray, Table, int, FloatArray, int, int], None]

# A sum with more terms goes in pieces, so that the right factor's panel stays in the first cache.
_DEPTH_AT_A_TIME = 128
# Rows of y that are further apart than this many panels share too few cache lines to stay there.
_PANELS_WORTH_PACKING = 2
# A probability below e^-46 = 1e-20 is 0, since processors are slow on the smallest numbers.
_NEGLIGIBLE_LOGIT = -46


@compiled
def _product(memory: Pointer, row: Encoded, scratch: Pointer, part: int, parts: int) -> None:
    """Compute every `parts`-th panel of a product's columns, beginning with panel `part`."""
    panel_width = TILE_VECTORS * lanes_of(memory)
    can_resume = row.operation == Operation.PRODUCT or row.operation == Operation.PRODUCT_PLUS
    piece = _DEPTH_AT_A_TIME if can_resume else row.depth
    for first_column in range(part * panel_width, row.stride, parts * panel_width):
        width = min(panel_width, row.stride - first_column)
        for first_term in range(0, row.depth, piece):
            depth = min(piece, row.depth - first_term)
            _multiply_panel(memory, row, scratch, first_column, width, first_term, depth)


@compiled
def _multiply_panel(
    memory: Pointer,
    row: Encoded,
    scratch: Pointer,
    first_column: int,
    width: int,
    first_term: int,
    depth: int,
) -> None:
    y, y_stride = _panel_of_y(memory, row, scratch, first_column, width, first_term, depth)
    operation, a, z = row.operation, memory[row.a], row.z
    if first_term > 0:  # add to what the earlier terms gave
        operation, a, z = Operation.PRODUCT_PLUS.value, memory[PLACE_OF_ONE], row.out
    for first_row in range(0, row.rows, TILE_ROWS):
        corner = first_row * row.stride + first_column
        x = row.x + first_row * row.x_row_stride + first_term * row.x_depth_stride
        multiply_tile(
            moved(memory, row.out + corner),
            row.stride,
            operation,
            min(TILE_ROWS, row.rows - first_row),
            width // lanes_of(memory),
            depth,
            moved(memory, x),
            row.x_row_stride,
            row.x_depth_stride,
            y,
            y_stride,
            a,
            moved(memory, z + corner),
        )


@compiled
def _panel_of_y(
    memory: Pointer,
    row: Encoded,
    scratch: Pointer,
    first_column: int,
    width: int,
    first_term: int,
    depth: int,
) -> tuple[Pointer, int]:
    """Return a pointer to a panel of the right factor with contiguous rows, and their stride."""
    lanes = lanes_of(memory)
    if row.y_is_transposed:
        for j in range(0, width, lanes):
            column = first_column + j
            for k in range(0, depth, lanes):
                square = moved(memory, row.y + column * row.y_stride + first_term + k)
                target = moved(scratch, k * width + j)
                transpose_square(target, width, square, row.y_stride, row.columns - column)
        return scratch, width
    y = moved(memory, row.y + first_term * row.y_stride + first_column)
    if row.y_stride <= _PANELS_WORTH_PACKING * width or row.rows <= 2 * TILE_ROWS:
        return y, row.y_stride
    for k in range(depth):
        for j in range(0, width, lanes):
            store(scratch, k * width + j, load(y, k * row.y_stride + j))
    return scratch, width


@compiled
def _combine(memory: Pointer, row: Encoded) -> None:
    out, x, y = moved(memory, row.out), moved(memory, row.x), moved(memory, row.y)
    a, b = spread(memory[row.a]), spread(memory[row.b])
    for i in range(0, row.rows * row.stride, lanes_of(memory)):
        store(out, i, multiply_add(b, load(y, i), a * load(x, i)))


@compiled
def _entrywise(memory: Pointer, row: Encoded) -> None:
    out, x, y = moved(memory, row.out), moved(memory, row.x), moved(memory, row.y)
    operation, y_is_scalar, scalar = row.operation, row.y_is_scalar, spread(y[0])
    for i in range(0, row.rows * row.stride, lanes_of(memory)):
        left = load(x, i)
        right = scalar if y_is_scalar else load(y, i)
        if operation == Operation.ADD:
            store(out, i, left + right)
        elif operation == Operation.MULTIPLY:
            store(out, i, left * right)
        elif operation == Operation.DIVIDE:
            store(out, i, left / right)
        elif operation == Operation.MAXIMUM:
            store(out, i, maximum(left, right))
        elif operation == Operation.SQRT:
            store(out, i, sqrt(left))


@compiled
def _gate(memory: Pointer, row: Encoded) -> None:
    out, x, y = moved(memory, row.out), moved(memory, row.x), moved(memory, row.y)
    slope = spread(memory[row.a])
    for i in range(0, row.rows * row.stride, lanes_of(memory)):
        store(out, i, where_positive(load(y, i), load(x, i), slope * load(x, i)))


@compiled
def _normalise(memory: Pointer, row: Encoded) -> None:
    """Forwards or backwards."""
    for i in range(row.rows):
        start, gain = moved(memory, i * row.stride), moved(memory, row.z + i)
        out, x, y = moved(start, row.out), moved(start, row.x), moved(start, row.y)
        if row.operation == Operation.NORMALISE:
            normalise_row(out, x, row.columns, memory[row.a], gain)
        else:
            normalise_row_back(out, x, y, row.columns, gain)


@compiled
def _dot(memory: Pointer, row: Encoded) -> None:
    x, y, lanes = moved(memory, row.x), moved(memory, row.y), lanes_of(memory)
    total = load(x, 0) * load(y, 0)
    for i in range(lanes, row.rows * row.stride, lanes):
        total = multiply_add(load(x, i), load(y, i), total)
    memory[row.out] = lane_sum(total)


@compiled
def _softmax(memory: Pointer, row: Encoded) -> None:
    for start in range(0, row.rows * row.stride, row.stride):
        out, x = moved(memory, row.out + start), moved(memory, row.x + start)
        largest = x[0]
        for j in range(1, row.columns):
            largest = max(largest, x[j])
        for j in range(row.columns):
            gap = x[j] - largest
            out[j] = 0 if gap < _NEGLIGIBLE_LOGIT else math.exp(gap)
        total = out[0]
        for j in range(1, row.columns):
            total += out[j]
        for j in range(0, row.stride, lanes_of(memory)):
            store(out, j, load(out, j) / spread(total))


@compiled
def _invert(memory: Pointer, row: Encoded) -> None:
    """Gauss-Jordan elimination in place. A positive definite matrix needs no pivoting."""
    lanes = lanes_of(memory)
    for k in range(row.rows):
        pivot_row = moved(memory, row.out + k * row.stride)
        pivot = spread(pivot_row[k])
        pivot_row[k] = 1
        for j in range(0, row.stride, lanes):
            store(pivot_row, j, load(pivot_row, j) / pivot)
        for i in range(row.rows):
            if i != k:
                other = moved(memory, row.out + i * row.stride)
                factor = spread(-other[k])
                other[k] = 0
                for j in range(0, row.stride, lanes):
                    store(other, j, multiply_add(factor, load(pivot_row, j), load(other, j)))


@compiled
def _execute(memory: Pointer, row: Encoded, scratch: Pointer, part: int, parts: int) -> None:
    if row.depth > 0:
        _product(memory, row, scratch, part, parts)
    elif row.operation == Operation.COMBINE:
        _combine(memory, row)
    elif row.operation == Operation.DOT:
        _dot(memory, row)
    elif row.operation == Operation.SOFTMAX:
        _softmax(memory, row)
    elif row.operation == Operation.INVERSE:
        _invert(memory, row)
    elif row.operation == Operation.GATE:
        _gate(memory, row)
    elif row.operation == Operation.NORMALISE or row.operation == Operation.NORMALISE_BACK:
        _normalise(memory, row)
    else:
        _entrywise(memory, row)


def _cached_entry_point() -> _Repeat:
    """numba renews its cache when this file or a closure's value changes, and not an import."""
    folder = Path(__file__).parent
    imported = ("norms", "program", "tiles", "vectors")
    sources = [(folder / f"{name}.py").read_bytes() for name in imported]
    digest = hashlib.sha256(b"".join(sources)).hexdigest()

    def repeat(
        memories: FloatArray, table: Table, steps: int, scratch: FloatArray, part: int, parts: int
    ) -> None:
        """Carry out a table of instructions `steps` times, for one run after another.

        Args:
            memories: Run × entry.
            table: The instructions.
            steps: How often.
            scratch: Room for one panel of the deepest product.
            part: Which share of each product to compute, from 0.
            parts: The number of shares.
        """
        _ = digest
        for run in range(len(memories)):
            memory = first_entry(memories[run])
            for _step in range(steps):
                for i in range(len(table)):
                    _execute(memory, table[i], first_entry(scratch), part, parts)

    # Under numpy's error model, no division is checked for zero.
    compile_once = njit(cache=True, nogil=True, error_model="numpy")
    return cast(_Repeat, compile_once(repeat))


repeat = _cached_entry_point()
