"""Adam."""

from typing import Annotated

from collapsetheory._core.arrays import IntArray
from collapsetheory.solvers.engine import Array, Bundle, Machine, Matrix, Program
from collapsetheory.solvers.optimisers._optimiser import Optimiser

_MEAN_MEMORY = 0.9
_EPSILON = 1e-8


class Adam(Optimiser):
    """θ ← θ − η m / (√v + 1e-8), where m and v are running means of g and of g².

    Both start at zero, so each is divided by the running mean of the constant 1.

    Args:
        square_memory: The share of v that a step keeps, β₂. For m it is 0.9.
    """

    name = "adam"
    citation = "Kingma and Ba (2015)"
    default_rate = 0.003
    moment_count = 2

    def __init__(
        self, program: Program, parameters: Bundle, gradient: Bundle, square_memory: float = 0.999
    ) -> None:
        super().__init__(program, parameters, gradient)
        self._square_memory = square_memory
        self._mean_weight = program.scalar()
        self._square_weight = program.scalar()

    def update(self) -> None:
        program, theta = self.program, self.parameters
        mean, square = (moment.whole for moment in self.moments)
        work = self.gradient  # which is free once it has entered both means

        self._average(mean, self.gradient, _MEAN_MEMORY)
        self._average(self._mean_weight, program.one, _MEAN_MEMORY)
        program.multiply(work, self.gradient, self.gradient)
        self._average(square, work, self._square_memory)
        self._average(self._square_weight, program.one, self._square_memory)

        program.divide(work, square, self._square_weight)
        program.sqrt(work, work)
        program.add(work, work, program.scalar(_EPSILON))
        program.divide(work, mean, work)
        stride = program.scalar()
        program.divide(stride, self.minus_rate, self._mean_weight)
        program.combine(theta, program.one, theta, stride, work)

    def resume(self, machine: Machine[Array], steps: Annotated[IntArray, "run"]) -> None:
        machine.write(self._mean_weight, 1 - _MEAN_MEMORY**steps)
        machine.write(self._square_weight, 1 - self._square_memory**steps)

    def _average(self, mean: Matrix, newest: Matrix, memory: float) -> None:
        program = self.program
        program.combine(mean, program.scalar(memory), mean, program.scalar(1 - memory), newest)
