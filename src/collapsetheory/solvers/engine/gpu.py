"""Running programs through torch: each operation covers all runs, and a step is one CUDA graph."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.replay import replayable
from collapsetheory.solvers.engine.machine import Backend, Machine, Stepper
from collapsetheory.solvers.engine.program import DType, Instruction, Matrix, Operation, Program

_LANES = 4  # cuBLAS and torch's own kernels are fastest on rows that start every 16 bytes
_ENTRYWISE: dict[Operation, Callable[..., Tensor]] = {
    Operation.ADD: torch.add,
    Operation.MULTIPLY: torch.mul,
    Operation.DIVIDE: torch.div,
    Operation.MAXIMUM: torch.maximum,
}
_zero_where_not_positive = torch.ops.aten.threshold_backward.grad_input


class Gpu(Backend[Tensor]):
    """Any device of torch's. Only CUDA has graphs."""

    work_a_second = 5e12
    idle_work = 2e8
    rebuild_gain = 2.0
    widest_mix = 8.0

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def new_program(self, dtype: DType) -> Program:
        return Program(dtype, _LANES)

    def load(self, program: Program, runs: int) -> "GpuMachine":
        return GpuMachine(program, runs, self.device)

    def stepper(self, machines: Sequence[Machine[Tensor]]) -> Stepper:
        own = [machine for machine in machines if isinstance(machine, GpuMachine)]

        def step() -> None:
            for machine in own:
                machine.step()

        replay = replayable(step, [block for machine in own for block in machine.changing_blocks])

        def advance(steps: int) -> None:
            for _ in range(steps):
                replay()

        return advance


class GpuMachine(Machine[Tensor]):
    """Each block is one contiguous tensor, with the runs on its first axis."""

    def __init__(self, program: Program, runs: int, device: torch.device) -> None:
        super().__init__(program)
        self._dtype: torch.dtype = getattr(torch, program.dtype)
        self._device = device
        self._blocks = [
            torch.zeros(runs, size, dtype=self._dtype, device=device)
            for size in program.block_sizes
        ]
        for scalar, value in program.initial_values.items():
            self.view(scalar).fill_(value)

    @property
    def changing_blocks(self) -> list[Tensor]:
        """The blocks that a step writes to."""
        instructions = self.program.instructions
        written = {matrix.block for instruction in instructions for matrix in instruction.written}
        return [self._blocks[block] for block in sorted(written)]

    def storage(self, matrix: Matrix) -> Tensor:
        return self._blocks[matrix.block][:, matrix.offset : matrix.offset + matrix.size]

    def upload(self, values: ArrayLike) -> Tensor:
        return torch.tensor(np.asarray(values), device=self._device).double()

    def download(self, values: Tensor) -> FloatArray:
        return values.cpu().numpy()

    def widened(self, values: Tensor) -> Tensor:
        return values.to(torch.float64, copy=True)

    def narrowed(self, values: Tensor) -> Tensor:
        return values.to(self._dtype, copy=True)

    def log_sum_exp(self, values: Tensor) -> Tensor:
        return values.logsumexp(-1)

    def step(self) -> None:
        for instruction in self.program.instructions:
            if instruction.is_product:
                self._product(instruction)
            else:
                self._other(instruction)

    def _product(self, instruction: Instruction) -> None:
        factors = self._factor(instruction.x), self._factor(instruction.y)
        out = self.storage(instruction.out)
        if instruction.operation == Operation.PRODUCT_PLUS and instruction.z == instruction.out:
            out.mul_(self._entries(instruction.a))
            self.view(instruction.out).baddbmm_(*factors)
            return
        torch.bmm(*factors, out=self.view(instruction.out))
        match instruction.operation:
            case Operation.PRODUCT_RELU:
                out.relu_()
            case Operation.PRODUCT_GATED:
                _zero_where_not_positive(out, self._entries(instruction.z), 0, grad_input=out)
            case Operation.PRODUCT_PLUS:
                out.addcmul_(self._entries(instruction.a), self._entries(instruction.z))

    def _other(self, instruction: Instruction) -> None:
        out, x = self._entries(instruction.out), self._entries(instruction.x)
        match instruction.operation:
            case Operation.COMBINE:
                self._combine(instruction)
            case Operation.SQRT:
                torch.sqrt(x, out=out)
            case Operation.DOT:
                torch.sum(x * self._entries(instruction.y), 1, keepdim=True, out=out)
            case Operation.SOFTMAX:
                self.view(instruction.out).copy_(self.view(instruction.x).softmax(2))
            case Operation.INVERSE:
                _invert(self.view(instruction.x))
            case Operation.GATE:
                is_open = self._entries(instruction.y) > 0
                torch.where(is_open, x, x * self._entries(instruction.a), out=out)
            case Operation.NORMALISE:
                self._normalise(instruction)
            case Operation.NORMALISE_BACK:
                self._normalise_back(instruction)
            case operation:
                _ENTRYWISE[operation](x, self._entries(instruction.y), out=out)

    def _combine(self, instruction: Instruction) -> None:
        out, x, y = map(self._entries, (instruction.out, instruction.x, instruction.y))
        if instruction.a != self.program.one:
            x = x * self._entries(instruction.a)
        torch.addcmul(x, self._entries(instruction.b), y, out=out)

    def _normalise(self, instruction: Instruction) -> None:
        x, gains = self._factor(instruction.x), self._factor(instruction.z).mT
        variance, mean = torch.var_mean(x, 2, correction=0, keepdim=True)
        gains.copy_((variance + self._factor(instruction.a)).rsqrt())
        torch.mul(x - mean, gains, out=self.view(instruction.out))

    def _normalise_back(self, instruction: Instruction) -> None:
        x, y, gains = map(self._factor, (instruction.x, instruction.y, instruction.z))
        along = (x * y).mean(2, keepdim=True)
        across = torch.addcmul(x - x.mean(2, keepdim=True), along, y, value=-1)
        torch.mul(across, gains.mT, out=self.view(instruction.out))

    def _factor(self, matrix: Matrix | None) -> Tensor:
        assert matrix is not None
        return self.view(matrix).mT if matrix.transposed else self.view(matrix)

    def _entries(self, matrix: Matrix | None) -> Tensor:
        """Run × entry. A scalar comes without its padding, so that it broadcasts."""
        assert matrix is not None
        return self.storage(matrix)[:, :1] if matrix.is_scalar else self.storage(matrix)


def _invert(matrices: Tensor) -> None:
    """Unlike torch's ``inv``, neither of these two routines waits to report a failure."""
    identity = torch.eye(matrices.shape[1], dtype=matrices.dtype, device=matrices.device)
    lower, _ = torch.linalg.cholesky_ex(matrices)
    root = torch.linalg.solve_triangular(lower, identity.expand_as(matrices), upper=False)
    torch.bmm(root.mT, root, out=matrices)
