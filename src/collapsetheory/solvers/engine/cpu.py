"""Running programs on the CPU: a compiled loop takes each run through many steps in turn.

One run's matrices stay in the core's cache, and no step returns to Python.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, groupby

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.arrays import BoolArray, FloatArray
from collapsetheory.solvers.engine import kernels
from collapsetheory.solvers.engine.machine import Backend, Machine, Stepper
from collapsetheory.solvers.engine.program import DType, Instruction, Matrix, Operation, Program
from collapsetheory.solvers.engine.tiles import TILE_VECTORS
from collapsetheory.solvers.engine.vectors import VECTOR_BYTES

# Multiplications in a product from which handing shares of it to other threads pays: about 0.1 ms.
_WORTH_SHARING = 10**7


class Cpu(Backend[FloatArray]):
    """The CPU, as one thread sees it.

    Args:
        threads: How many threads share each large product. The results do not depend on it.
    """

    work_a_second = 5e10
    idle_work = 0
    rebuild_gain = 1.05
    widest_mix = 1.25

    def __init__(self, threads: int = 1) -> None:
        self.threads = threads

    def new_program(self, dtype: DType) -> Program:
        return Program(dtype, lanes=VECTOR_BYTES // np.dtype(dtype).itemsize)

    def load(self, program: Program, runs: int) -> "CpuMachine":
        return CpuMachine(program, runs, self.threads)

    def stepper(self, machines: Sequence[Machine[FloatArray]]) -> Stepper:
        def advance(steps: int) -> None:
            for machine in machines:
                assert isinstance(machine, CpuMachine)
                machine.repeat(steps)

        return advance


class CpuMachine(Machine[FloatArray]):
    """All matrices of a run lie in one row of an array."""

    def __init__(self, program: Program, runs: int, threads: int) -> None:
        super().__init__(program)
        dtype = np.dtype(program.dtype)
        self._starts = list(accumulate(program.block_sizes, initial=0))
        self._memories = _aligned_zeros((runs, self._starts[-1]), dtype)
        for scalar, value in program.initial_values.items():
            self._memories[:, self._start(scalar)] = value
        rows = [self._encoded(instruction) for instruction in program.instructions]
        self._table = np.array(rows, kernels.ROW_DTYPE)
        panel = (self._table["depth"].max() + program.lanes) * TILE_VECTORS * program.lanes
        self._scratches = _aligned_zeros((threads, panel), dtype)

    def storage(self, matrix: Matrix) -> FloatArray:
        start = self._start(matrix)
        return self._memories[:, start : start + matrix.size]

    def upload(self, values: ArrayLike) -> FloatArray:
        return np.asarray(values, dtype=float)

    def download(self, values: FloatArray) -> FloatArray:
        return values

    def widened(self, values: FloatArray) -> FloatArray:
        return values.astype(float)

    def narrowed(self, values: FloatArray) -> FloatArray:
        return values.astype(self.program.dtype)

    def log_sum_exp(self, values: FloatArray) -> FloatArray:
        largest = values.max(-1, keepdims=True)
        total: FloatArray = np.exp(values - largest).sum(-1)
        return np.asarray(np.log(total) + largest[..., 0])

    def step(self) -> None:
        self.repeat(1)

    def repeat(self, steps: int) -> None:
        """Take steps in every run."""
        if len(self._scratches) > 1 and _is_large(self._table).any():
            self._repeat_sharing_products(steps)
        else:
            kernels.repeat(self._memories, self._table, steps, self._scratches[0], 0, 1)

    def _repeat_sharing_products(self, steps: int) -> None:
        """With cores to spare, each takes some columns of each large product."""
        threads = len(self._scratches)
        stages = []
        for is_large, rows in groupby(self._table, _is_large):
            table = np.array(list(rows))
            if is_large:  # each has to be complete before the next begins
                stages += [(single, threads) for single in np.split(table, len(table))]
            else:
                stages.append((table, 1))

        def share(table: kernels.Table, part: int, parts: int) -> None:
            kernels.repeat(self._memories, table, 1, self._scratches[part], part, parts)

        with ThreadPoolExecutor(threads - 1) as pool:
            for _ in range(steps):
                for table, parts in stages:
                    others = [pool.submit(share, table, part, parts) for part in range(1, parts)]
                    share(table, 0, parts)
                    for other in others:
                        other.result()

    def _start(self, matrix: Matrix | None) -> int:
        return 0 if matrix is None else self._starts[matrix.block] + matrix.offset

    def _encoded(self, instruction: Instruction) -> kernels.Encoded:
        """Return an instruction as a row of the kernels' table."""
        x, y = instruction.x, instruction.y or instruction.x
        shaped = x if instruction.operation == Operation.DOT else instruction.out
        depth = x.rows if x.transposed else x.columns
        return kernels.Encoded(
            operation=instruction.operation,
            out=self._start(instruction.out),
            x=self._start(x),
            y=self._start(y),
            z=self._start(instruction.z),
            a=self._start(instruction.a),
            b=self._start(instruction.b),
            rows=shaped.rows,
            columns=shaped.columns,
            stride=shaped.stride,
            depth=depth if instruction.is_product else 0,
            x_row_stride=1 if x.transposed else x.stride,
            x_depth_stride=x.stride if x.transposed else 1,
            y_stride=y.stride,
            y_is_transposed=y.transposed,
            y_is_scalar=y.is_scalar,
        )


def _is_large(table: kernels.Table) -> BoolArray:
    return np.asarray(table["rows"] * table["columns"] * table["depth"] > _WORTH_SHARING)


def _aligned_zeros(shape: tuple[int, int], dtype: np.dtype[np.floating]) -> FloatArray:
    """Zeros that start on a vector's boundary, so that no load straddles two cache lines."""
    size = math.prod(shape)
    room = np.zeros(size + VECTOR_BYTES // dtype.itemsize, dtype)
    skipped = -room.ctypes.data % VECTOR_BYTES // dtype.itemsize
    return room[skipped : skipped + size].reshape(shape)
