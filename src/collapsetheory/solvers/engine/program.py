"""A step of descent, written down once so that any machine can repeat it.

A `Program` declares the matrices of one run, and lists the operations on them. It computes
nothing. A machine holds those matrices for many runs, and carries the operations out: compiled on
a CPU, or through torch on a GPU.

Examples:
    Each step of this program halves a vector.

    >>> program = Program("float32", lanes=4)
    >>> x = program.matrix(1, 3)
    >>> program.multiply(x, x, program.scalar(0.5))
    >>> len(program.instructions)
    1
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from typing import Literal, TypeAlias

DType: TypeAlias = Literal["float32", "float64"]
PLACE_OF_ONE = 0


@dataclass(frozen=True)
class Matrix:
    """Where a matrix of each run lies. A scalar is a matrix of one entry.

    Rows are padded with zeros to a whole number of the processor's vectors.

    Attributes:
        block: Which allocation holds it.
        offset: Of its first entry in that block.
        rows: As it is stored.
        columns: As it is stored, without the padding.
        stride: The length of a row with its padding.
        transposed: Whether a product is to read it with rows and columns exchanged.
        is_scalar: Whether it is a number that entrywise operations apply to every entry.
    """

    block: int
    offset: int
    rows: int
    columns: int
    stride: int
    transposed: bool = False
    is_scalar: bool = False

    @property
    def T(self) -> "Matrix":
        """The same memory, as a product's transposed factor."""
        return replace(self, transposed=not self.transposed)

    @property
    def size(self) -> int:
        """The number of entries, padding included."""
        return self.rows * self.stride

    @property
    def shape(self) -> tuple[int, int]:
        """Its rows and columns as an operation reads them."""
        return (self.columns, self.rows) if self.transposed else (self.rows, self.columns)


@dataclass(frozen=True)
class Bundle:
    """Matrices side by side, so that one operation on `whole` changes all of its `parts`."""

    whole: Matrix
    parts: tuple[Matrix, ...]


class Operation(IntEnum):
    """What an instruction does. The methods of `Program` give the formulas."""

    PRODUCT = auto()
    PRODUCT_RELU = auto()
    PRODUCT_GATED = auto()
    PRODUCT_PLUS = auto()
    COMBINE = auto()
    ADD = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    MAXIMUM = auto()
    SQRT = auto()
    DOT = auto()
    SOFTMAX = auto()
    INVERSE = auto()
    GATE = auto()
    NORMALISE = auto()
    NORMALISE_BACK = auto()


@dataclass(frozen=True)
class Instruction:
    """One operation, with the matrices x, y and z and the scalars a and b that it reads."""

    operation: Operation
    out: Matrix
    x: Matrix
    y: Matrix | None = None
    z: Matrix | None = None
    a: Matrix | None = None
    b: Matrix | None = None

    def __post_init__(self) -> None:
        """The compiled kernels check nothing, so a misfit has to be caught here."""
        if not self._fits():
            raise ValueError(f"the matrices do not fit their operation in {self}")

    @property
    def is_product(self) -> bool:
        """Whether it is one of the matrix products."""
        return self.operation.name.startswith("PRODUCT")

    @property
    def written(self) -> list[Matrix]:
        """The matrices that it changes."""
        writes_z = self.operation == Operation.NORMALISE
        return [self.out, self.z] if writes_z and self.z else [self.out]

    def _fits(self) -> bool:
        out, x, y = self.out, self.x, self.y or self.x
        if not all(scalar is None or scalar.is_scalar for scalar in (self.a, self.b)):
            return False
        if self.is_product:
            z = self.z or out
            chained = x.shape[1] == y.shape[0] and out.shape == (x.shape[0], y.shape[1])
            apart = (
                replace(out, transposed=x.transposed) != x
                and replace(out, transposed=y.transposed) != y
            )
            return chained and apart and _alike(out, z)
        if self.operation == Operation.DOT:
            return out.is_scalar and _alike(x, y)
        if self.operation == Operation.INVERSE:
            return _alike(out, x) and x.rows == x.columns
        if self.operation in (Operation.NORMALISE, Operation.NORMALISE_BACK):
            has_gains = self.z is not None and self.z.shape == (1, x.rows)
            return has_gains and _alike(out, x) and _alike(x, y)
        may_spread_y = y.is_scalar and self.operation not in (Operation.COMBINE, Operation.GATE)
        return _alike(out, x) and (may_spread_y or _alike(x, y))


def _alike(x: Matrix, y: Matrix) -> bool:
    """Whether two matrices can be gone through entry by entry."""
    return x.shape == y.shape and x.is_scalar == y.is_scalar and not (x.transposed or y.transposed)


class Program:
    """The matrices of one run, and the operations that make one step.

    The result of an entrywise operation may be one of its arguments. That of a product may not be
    one of its two factors, or its gate. Entrywise operations go over the padding too, so whatever
    they finally add to parameters must be zero there, as 0 / (0 + ε) is.

    Args:
        dtype: Of every matrix.
        lanes: Rows are padded to a multiple of this.

    Attributes:
        block_sizes: The entries of each allocation. All start at zero, but for `initial_values`.
        initial_values: Of the scalars.
        instructions: The step.
    """

    def __init__(self, dtype: DType, lanes: int) -> None:
        self.dtype: DType = dtype
        self.lanes = lanes
        self.block_sizes: list[int] = []
        self.initial_values: dict[Matrix, float] = {}
        self.instructions: list[Instruction] = []
        self.one = self.scalar(1.0)  # the first of all, at `PLACE_OF_ONE`
        self.zero = self.scalar(0.0)

    def bundle(self, shapes: Sequence[tuple[int, int]]) -> Bundle:
        """Declare matrices of the given (rows, columns), side by side."""
        block, size, parts = len(self.block_sizes), 0, []
        for rows, columns in shapes:
            parts.append(Matrix(block, size, rows, columns, self._padded(columns)))
            size += parts[-1].size
        self.block_sizes.append(size)
        return Bundle(Matrix(block, 0, 1, size, size), tuple(parts))

    def like(self, bundle: Bundle) -> Bundle:
        """Declare a bundle with the shapes of another."""
        return self.bundle([(part.rows, part.columns) for part in bundle.parts])

    def matrix(self, rows: int, columns: int) -> Matrix:
        """Declare one matrix."""
        return self.bundle([(rows, columns)]).parts[0]

    def scalar(self, value: float = 0.0) -> Matrix:
        """Declare a number. Each run has its own, which starts at `value`."""
        scalar = replace(self.matrix(1, 1), is_scalar=True)
        self.initial_values[scalar] = value
        return scalar

    def product(self, out: Matrix, x: Matrix, y: Matrix) -> None:
        """out = x y."""
        self.instructions.append(Instruction(Operation.PRODUCT, out, x, y))

    def product_relu(self, out: Matrix, x: Matrix, y: Matrix) -> None:
        """out = max(x y, 0)."""
        self.instructions.append(Instruction(Operation.PRODUCT_RELU, out, x, y))

    def product_gated(self, out: Matrix, x: Matrix, y: Matrix, gate: Matrix) -> None:
        """out = x y where `gate` is positive, and 0 elsewhere: a gradient passing a ReLU."""
        self.instructions.append(Instruction(Operation.PRODUCT_GATED, out, x, y, z=gate))

    def product_plus(self, out: Matrix, x: Matrix, y: Matrix, a: Matrix, z: Matrix) -> None:
        """out = x y + a z, for a scalar a. z may be `out`."""
        self.instructions.append(Instruction(Operation.PRODUCT_PLUS, out, x, y, z=z, a=a))

    def combine(self, out: Matrix, a: Matrix, x: Matrix, b: Matrix, y: Matrix) -> None:
        """out = a x + b y, for scalars a and b."""
        self.instructions.append(Instruction(Operation.COMBINE, out, x, y, a=a, b=b))

    def add(self, out: Matrix, x: Matrix, y: Matrix) -> None:
        """out = x + y. Here and in the next three, y has the shape of x or is a scalar."""
        self.instructions.append(Instruction(Operation.ADD, out, x, y))

    def multiply(self, out: Matrix, x: Matrix, y: Matrix) -> None:
        """out = x y, entry by entry."""
        self.instructions.append(Instruction(Operation.MULTIPLY, out, x, y))

    def divide(self, out: Matrix, x: Matrix, y: Matrix) -> None:
        """out = x / y, entry by entry."""
        self.instructions.append(Instruction(Operation.DIVIDE, out, x, y))

    def maximum(self, out: Matrix, x: Matrix, y: Matrix) -> None:
        """out = max(x, y), entry by entry."""
        self.instructions.append(Instruction(Operation.MAXIMUM, out, x, y))

    def sqrt(self, out: Matrix, x: Matrix) -> None:
        """out = √x, entry by entry."""
        self.instructions.append(Instruction(Operation.SQRT, out, x))

    def dot(self, out: Matrix, x: Matrix, y: Matrix) -> None:
        """The scalar out = Σ x_ij y_ij. The padding of x and y must still be zero."""
        self.instructions.append(Instruction(Operation.DOT, out, x, y))

    def softmax(self, out: Matrix, x: Matrix) -> None:
        """out = the softmax of each row of x."""
        self.instructions.append(Instruction(Operation.SOFTMAX, out, x))

    def gate(self, out: Matrix, x: Matrix, y: Matrix, slope: Matrix) -> None:
        """out = x where y is positive, and the scalar `slope` times x elsewhere.

        With y = x this is a leaky ReLU, and with that ReLU's output as y it passes a gradient back.
        """
        self.instructions.append(Instruction(Operation.GATE, out, x, y, a=slope))

    def normalise(self, out: Matrix, x: Matrix, eps: Matrix, gains: Matrix) -> None:
        """out = g (x − mean) in each row, with g = 1 / √(variance + ε) for a scalar ε.

        The one row of `gains` receives each g. The padding of x must still be zero.
        """
        self.instructions.append(Instruction(Operation.NORMALISE, out, x, z=gains, a=eps))

    def normalise_back(self, out: Matrix, x: Matrix, y: Matrix, gains: Matrix) -> None:
        """out = g (x − mean(x) − y mean(x y)) in each row: a gradient x passing `normalise`.

        y and `gains` are what that wrote. Here `out` may be x, but not y.
        """
        self.instructions.append(Instruction(Operation.NORMALISE_BACK, out, x, y, z=gains))

    def invert(self, x: Matrix) -> None:
        """Replace a symmetric, positive definite x by its inverse."""
        self.instructions.append(Instruction(Operation.INVERSE, x, x))

    def _padded(self, columns: int) -> int:
        return -(-columns // self.lanes) * self.lanes
