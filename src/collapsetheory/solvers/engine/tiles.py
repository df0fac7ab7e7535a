"""The two innermost loops of a matrix product, which have to stay in the registers.

The Python loops here run while compiling: they write out one instruction for each register.
"""

from itertools import product
from typing import NamedTuple

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from collapsetheory.solvers.engine.program import Operation
from collapsetheory.solvers.engine.vectors import REGISTERS, Emitter

# A tile's sums, one row of the right factor and one entry of the left all fit in the registers.
TILE_ROWS = 6
TILE_VECTORS = (REGISTERS - 1) // (TILE_ROWS + 1)

_INTEGER = cgutils.intp_t


class _Tile(NamedTuple):
    """The arguments of `multiply_tile`, as LLVM values."""

    operation: object
    rows: object
    vectors: object
    depth: object
    out: object
    out_stride: object
    x: object
    x_row_stride: object
    x_depth_stride: object
    y: object
    y_stride: object
    a: object
    z: object


@intrinsic
def multiply_tile(
    typing_context,
    operation,
    rows,
    vectors,
    depth,
    out,
    out_stride,
    x,
    x_row_stride,
    x_depth_stride,
    y,
    y_stride,
    a,
    z,
):
    """Compute `rows` rows and `vectors` vectors of x y, and finish them as `operation` says.

    x may have any strides. The rows of y are contiguous, and z is laid out as `out` is.
    """
    integer, pointer = types.intp, out

    def emit(context, builder, signature, arguments):
        tile = _Tile(*arguments)
        emitter = Emitter(builder, pointer.dtype)
        for height, width in product(range(1, TILE_ROWS + 1), range(1, TILE_VECTORS + 1)):
            chosen = builder.and_(
                _equals(builder, tile.rows, height), _equals(builder, tile.vectors, width)
            )
            with builder.if_then(chosen):
                sums = _accumulate(emitter, tile, height, width)
                _finish(emitter, tile, sums)

    sizes = (integer, integer, integer, integer)
    factors = (pointer, integer, integer, pointer, integer)
    return types.void(*sizes, pointer, integer, *factors, pointer.dtype, pointer), emit


def _accumulate(emitter, tile, height, width):
    """Write the loop over the depth. Return the variable of each (row, vector) of the tile."""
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


def _finish(emitter, tile, sums):
    """Write what each kind of product does to its sums before it stores them."""
    builder = emitter.builder

    def plain(total, offset):
        return total

    def relu(total, offset):
        return emitter.maximum(total, emitter.zero)

    def gated(total, offset):
        closed = builder.fcmp_ordered("<=", emitter.load(tile.z, offset), emitter.zero)
        return builder.select(closed, emitter.zero, total)

    def plus(total, offset):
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


@intrinsic
def transpose_square(typing_context, target, target_stride, source, source_stride, rows):
    """Transpose a square that is one vector wide. The source's rows from `rows` on count as 0."""
    pointer = target

    def emit(context, builder, signature, arguments):
        target, target_stride, source, source_stride, rows = arguments
        emitter = Emitter(builder, pointer.dtype)
        vectors = []
        for i in map(_INTEGER, range(emitter.lanes)):
            exists = builder.icmp_signed("<", i, rows)
            offset = builder.select(exists, builder.mul(i, source_stride), _INTEGER(0))
            vectors.append(builder.select(exists, emitter.load(source, offset), emitter.zero))
        for i, vector in enumerate(_transposed(emitter, vectors)):
            emitter.store(target, builder.mul(_INTEGER(i), target_stride), vector)

    return types.void(pointer, types.intp, pointer, types.intp, types.intp), emit


def _transposed(emitter, vectors):
    """Interleave the upper half of the rows with the lower half, log2(lanes) times."""
    lanes, half = emitter.lanes, emitter.lanes // 2
    left = [lane for k in range(half) for lane in (k, lanes + k)]
    right = [lane + half for lane in left]
    for _ in range(half.bit_length()):
        pairs = zip(vectors[:half], vectors[half:], strict=True)
        vectors = [emitter.shuffle(*pair, picks) for pair in pairs for picks in (left, right)]
    return vectors


def _equals(builder, value, constant):
    return builder.icmp_signed("==", value, _INTEGER(constant))
