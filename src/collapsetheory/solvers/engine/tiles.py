"""The two innermost loops of a matrix product, which have to stay in the registers.

The Python loops here run while compiling: they write out one instruction for each register.
"""

from itertools import product
from typing import NamedTuple, TypeAlias

from llvmlite import ir
from numba.core import cgutils

from collapsetheory.solvers.engine.program import Operation
from collapsetheory.solvers.engine.vectors import REGISTERS, Emitter, procedure

# A tile's sums, one row of the right factor and one entry of the left all fit in the registers.
TILE_ROWS = 6
TILE_VECTORS = (REGISTERS - 1) // (TILE_ROWS + 1)

_INTEGER = cgutils.intp_t


# The variable that sums each (row, vector) of a tile.
_Sums: TypeAlias = dict[tuple[int, int], ir.Value]


class _Tile(NamedTuple):
    """The arguments of `multiply_tile`, in their order.

    x may have any strides. The rows of y are contiguous, and z is laid out as `out` is.
    """

    out: ir.Value
    out_stride: ir.Value
    operation: ir.Value
    rows: ir.Value
    vectors: ir.Value
    depth: ir.Value
    x: ir.Value
    x_row_stride: ir.Value
    x_depth_stride: ir.Value
    y: ir.Value
    y_stride: ir.Value
    a: ir.Value
    z: ir.Value


@procedure
def multiply_tile(emitter: Emitter, *arguments: ir.Value) -> None:
    """Compute some rows and vectors of x y, and finish them as the operation says."""
    builder, tile = emitter.builder, _Tile(*arguments)
    for height, width in product(range(1, TILE_ROWS + 1), range(1, TILE_VECTORS + 1)):
        has_height = _equals(builder, tile.rows, height)
        with builder.if_then(builder.and_(has_height, _equals(builder, tile.vectors, width))):
            _finish(emitter, tile, _accumulate(emitter, tile, height, width))


def _accumulate(emitter: Emitter, tile: _Tile, height: int, width: int) -> _Sums:
    """Write the loop over the depth."""
    builder = emitter.builder
    sums = {
        cell: cgutils.alloca_once_value(builder, emitter.zero)
        for cell in product(range(height), range(width))
    }
    with cgutils.for_range(builder, tile.depth) as loop:
        x_column = builder.gep(tile.x, [builder.mul(loop.index, tile.x_depth_stride)])
        y_row = builder.gep(tile.y, [builder.mul(loop.index, tile.y_stride)])
        y_vectors = [emitter.load(y_row, _INTEGER(j * emitter.lanes)) for j in range(width)]
        for i in range(height):
            entry = builder.gep(x_column, [builder.mul(_INTEGER(i), tile.x_row_stride)])
            x_vector = emitter.spread(builder.load(entry))
            for j, y_vector in enumerate(y_vectors):
                total = emitter.multiply_add(x_vector, y_vector, builder.load(sums[i, j]))
                builder.store(total, sums[i, j])
    return sums


def _finish(emitter: Emitter, tile: _Tile, sums: _Sums) -> None:
    """Write what each kind of product does to its sums before it stores them."""
    builder = emitter.builder

    def plain(total: ir.Value, offset: ir.Value) -> ir.Value:
        return total

    def relu(total: ir.Value, offset: ir.Value) -> ir.Value:
        return emitter.maximum(total, emitter.zero)

    def gated(total: ir.Value, offset: ir.Value) -> ir.Value:
        closed = builder.fcmp_ordered("<=", emitter.load(tile.z, offset), emitter.zero)
        return builder.select(closed, emitter.zero, total)

    def plus(total: ir.Value, offset: ir.Value) -> ir.Value:
        return emitter.multiply_add(emitter.spread(tile.a), emitter.load(tile.z, offset), total)

    endings = {
        Operation.PRODUCT: plain,
        Operation.PRODUCT_RELU: relu,
        Operation.PRODUCT_GATED: gated,
        Operation.PRODUCT_PLUS: plus,
    }
    for operation, ending in endings.items():
        with builder.if_then(_equals(builder, tile.operation, operation.value)):
            for (i, j), total in sums.items():
                row_start = builder.mul(_INTEGER(i), tile.out_stride)
                offset = builder.add(row_start, _INTEGER(j * emitter.lanes))
                emitter.store(tile.out, offset, ending(builder.load(total), offset))


@procedure
def transpose_square(
    emitter: Emitter,
    target: ir.Value,
    target_stride: ir.Value,
    source: ir.Value,
    source_stride: ir.Value,
    rows: ir.Value,
) -> None:
    """Transpose a square that is one vector wide. The source's rows from `rows` on count as 0."""
    builder, vectors = emitter.builder, []
    for i in map(_INTEGER, range(emitter.lanes)):
        exists = builder.icmp_signed("<", i, rows)
        offset = builder.select(exists, builder.mul(i, source_stride), _INTEGER(0))
        vectors.append(builder.select(exists, emitter.load(source, offset), emitter.zero))
    for i, vector in enumerate(_transposed(emitter, vectors)):
        emitter.store(target, builder.mul(_INTEGER(i), target_stride), vector)


def _transposed(emitter: Emitter, vectors: list[ir.Value]) -> list[ir.Value]:
    """Interleave the upper half of the rows with the lower half, log2(lanes) times."""
    lanes, half = emitter.lanes, emitter.lanes // 2
    left = [lane for k in range(half) for lane in (k, lanes + k)]
    right = [lane + half for lane in left]
    for _ in range(half.bit_length()):
        pairs = zip(vectors[:half], vectors[half:], strict=True)
        vectors = [emitter.shuffle(x, y, picks) for x, y in pairs for picks in (left, right)]
    return vectors


def _equals(builder: ir.IRBuilder, value: ir.Value, constant: int) -> ir.Value:
    return builder.icmp_signed("==", value, _INTEGER(constant))
