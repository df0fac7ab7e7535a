"""What the CPU and the GPU have in common: they hold a program's matrices, and repeat its step."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Annotated, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory.solvers.engine.program import DType, Matrix, Program

# An array where a machine keeps it: numpy's on the CPU, and torch's on a GPU. Code for both uses
# operators and the methods that they share.
Array = TypeVar("Array", FloatArray, Tensor)
# One matrix of each run, on the host.
Stack: TypeAlias = Annotated[FloatArray, "run", "row", "column"]
# Some of a machine's runs, by their positions in it.
Selection: TypeAlias = IntArray | slice
ALL_RUNS = slice(None)
# Takes the given number of steps.
Stepper: TypeAlias = Callable[[int], None]


class Machine(ABC, Generic[Array]):
    """A program's matrices for several runs, on one device."""

    def __init__(self, program: Program) -> None:
        self.program = program

    @abstractmethod
    def step(self) -> None:
        """Carry out the program once. A `Backend.stepper` is faster for many steps."""

    @abstractmethod
    def storage(self, matrix: Matrix) -> Annotated[Array, "run", "entry"]:
        """Return a view of all of a matrix's entries, padding included."""

    @abstractmethod
    def upload(self, values: ArrayLike) -> Array:
        """Return numbers as a float64 array on the device."""

    @abstractmethod
    def download(self, values: Array) -> FloatArray:
        """Return an array of the device as a numpy array, which may share its memory."""

    @abstractmethod
    def widened(self, values: Array) -> Array:
        """Return a float64 copy."""

    @abstractmethod
    def narrowed(self, values: Array) -> Array:
        """Return a copy in the program's dtype."""

    @abstractmethod
    def log_sum_exp(self, values: Array) -> Array:
        """Return log Σ exp over the last axis, without overflow."""

    def view(self, matrix: Matrix) -> Annotated[Array, "run", "row", "column"]:
        """Return a view of a matrix, without its padding."""
        padded = self.storage(matrix).reshape(-1, matrix.rows, matrix.stride)
        return padded[:, :, : matrix.columns]

    def write(self, matrix: Matrix, values: ArrayLike, runs: Selection = ALL_RUNS) -> None:
        """Set a matrix to values that broadcast. A scalar takes one value, or one for each run."""
        if matrix.is_scalar:
            values = np.reshape(values, (-1, 1, 1))
        self.view(matrix)[runs] = self.narrowed(self.upload(values))

    def read(self, matrix: Matrix, runs: Selection = ALL_RUNS) -> Stack:
        """Return a copy of a matrix on the host."""
        return np.array(self.download(self.view(matrix)[runs]))


class Backend(ABC, Generic[Array]):
    """A kind of device. It makes machines, and steps them.

    Work is counted in multiplications. The attributes are rough, and decide no result.

    Attributes:
        work_a_second: How fast it is.
        idle_work: A step with less work than this is no quicker.
        rebuild_gain: By what factor new machines must cut a step's work to be worth making.
        widest_mix: By what factor the sizes of runs may differ in one machine.
    """

    work_a_second: float
    idle_work: float
    rebuild_gain: float
    widest_mix: float

    @abstractmethod
    def new_program(self, dtype: DType) -> Program:
        """Return an empty program, whose rows are padded to suit this device."""

    @abstractmethod
    def load(self, program: Program, runs: int) -> Machine[Array]:
        """Return a machine with a program's matrices at their initial values."""

    @abstractmethod
    def stepper(self, machines: Sequence[Machine[Array]]) -> Stepper:
        """Return a function that advances all of these machines. Fill them first."""
