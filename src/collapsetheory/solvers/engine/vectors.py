"""The processor's vector registers, as a type that compiled Python can use.

numba leaves vectors to LLVM's guesses, which fail for a matrix product and for arrays that may
overlap. Each primitive here stands for one or two LLVM instructions, and LLVM turns those into
whatever the processor has: AVX-512, AVX2 or NEON. They can be called from compiled code only.
"""

import operator
from collections.abc import Callable, Sequence
from typing import ParamSpec, Protocol, TypeVar, cast

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, overload, register_model

from collapsetheory._core.arrays import FloatArray

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
if "+avx512f" in _FEATURES:
    VECTOR_BYTES, REGISTERS = 64, 32
elif "+avx" in _FEATURES:
    VECTOR_BYTES, REGISTERS = 32, 16
else:
    VECTOR_BYTES, REGISTERS = 16, 32

_LANE_INDEX = ir.IntType(32)


class Pointer(Protocol):
    """In compiled code, the address of a float32 or float64. It costs less than a slice."""

    def __getitem__(self, offset: int) -> float: ...
    def __setitem__(self, offset: int, value: float) -> None: ...


class Vector(Protocol):
    """In compiled code, as many such numbers as fill a register."""

    def __add__(self, other: "Vector") -> "Vector": ...
    def __sub__(self, other: "Vector") -> "Vector": ...
    def __mul__(self, other: "Vector") -> "Vector": ...
    def __truediv__(self, other: "Vector") -> "Vector": ...


class _VectorType(types.Type):
    """What numba calls a `Vector`."""

    def __init__(self, dtype: types.Float) -> None:
        self.dtype = dtype
        super().__init__(name=f"Vector({dtype})")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: object, vector: _VectorType) -> None:
        super().__init__(manager, vector, _llvm_vector(vector.dtype))


def _llvm_vector(number: types.Float) -> ir.VectorType:
    element = ir.FloatType() if number.bitwidth == 32 else ir.DoubleType()
    return ir.VectorType(element, 8 * VECTOR_BYTES // number.bitwidth)


class Emitter:
    """Writes LLVM instructions on vectors of one number type."""

    def __init__(self, builder: ir.IRBuilder, number: types.Float) -> None:
        self.builder = builder
        self.type = _llvm_vector(number)
        self.lanes: int = self.type.count
        self.zero = ir.Constant(self.type, None)
        self._bits: int = number.bitwidth

    def load(self, pointer: ir.Value, offset: ir.Value) -> ir.Value:
        """Read the vector that starts at ``pointer[offset]``."""
        return self.builder.load(self._address(pointer, offset), align=self._bits // 8)

    def store(self, pointer: ir.Value, offset: ir.Value, vector: ir.Value) -> None:
        """Write a vector from ``pointer[offset]`` on."""
        self.builder.store(vector, self._address(pointer, offset), align=self._bits // 8)

    def moved(self, pointer: ir.Value, offset: ir.Value) -> ir.Value:
        """The pointer that lies `offset` numbers on."""
        return self.builder.gep(pointer, [offset])

    def lane_count(self, pointer: ir.Value) -> ir.Value:
        """How many of a pointer's numbers fill a vector."""
        return cgutils.intp_t(self.lanes)

    def spread(self, number: ir.Value) -> ir.Value:
        """The vector with a number in every lane."""
        first = self.builder.insert_element(self.zero, number, _LANE_INDEX(0))
        return self.shuffle(first, first, [0] * self.lanes)

    def shuffle(self, first: ir.Value, second: ir.Value, lanes: list[int]) -> ir.Value:
        """The vector of some lanes, which are numbered through both vectors."""
        picks = ir.Constant(ir.VectorType(_LANE_INDEX, self.lanes), lanes)
        return self.builder.shuffle_vector(first, second, picks)

    def lane_sum(self, vector: ir.Value) -> ir.Value:
        """The sum of a vector's lanes."""
        total = self.builder.extract_element(vector, _LANE_INDEX(0))
        for lane in range(1, self.lanes):
            total = self.builder.fadd(
                total, self.builder.extract_element(vector, _LANE_INDEX(lane))
            )
        return total

    def lane_mean(self, vector: ir.Value, count: ir.Value) -> ir.Value:
        """The sum of a vector's lanes over `count`. It adds by halves, for a short wait."""
        half = self.lanes // 2
        while half:
            partners = [lane ^ half for lane in range(self.lanes)]
            vector = self.builder.fadd(vector, self.shuffle(vector, vector, partners))
            half //= 2
        total = self.builder.extract_element(vector, _LANE_INDEX(0))
        return self.builder.fdiv(total, self.builder.sitofp(count, self.type.element))

    def multiply_add(self, x: ir.Value, y: ir.Value, z: ir.Value) -> ir.Value:
        """x y + z, in one instruction where the processor has it."""
        return self._call("fmuladd", [x, y, z])

    def maximum(self, x: ir.Value, y: ir.Value) -> ir.Value:
        """The larger of each pair of lanes. As in torch, a NaN in x stays."""
        return self.builder.select(self.builder.fcmp_ordered("<", x, y), y, x)

    def where_positive(self, test: ir.Value, x: ir.Value, y: ir.Value) -> ir.Value:
        """x in the lanes in which `test` is positive or NaN, and y in the others."""
        return self.builder.select(self.builder.fcmp_ordered("<=", test, self.zero), y, x)

    def first_lanes(self, x: ir.Value, count: ir.Value) -> ir.Value:
        """x with zeros from lane `count` on. The count may exceed the number of lanes."""
        positions = ir.Constant(self.type, list(range(self.lanes)))
        end = self.spread(self.builder.sitofp(count, self.type.element))
        return self.builder.select(self.builder.fcmp_ordered("<", positions, end), x, self.zero)

    def sqrt(self, x: ir.Value) -> ir.Value:
        """The square root of each lane."""
        return self._call("sqrt", [x])

    def _call(self, name: str, vectors: Sequence[ir.Value]) -> ir.Value:
        """Call one of LLVM's own functions."""
        signature = ir.FunctionType(self.type, [self.type] * len(vectors))
        full_name = f"llvm.{name}.v{self.lanes}f{self._bits}"
        function = cgutils.get_or_insert_function(self.builder.module, signature, full_name)
        return self.builder.call(function, vectors)

    def _address(self, pointer: ir.Value, offset: ir.Value) -> ir.Value:
        return self.builder.bitcast(self.moved(pointer, offset), self.type.as_pointer())


# numba's type for each kind of result, given the type of the numbers.
_RESULT_TYPES: dict[object, Callable[[types.Float], types.Type]] = {
    Pointer: types.CPointer,
    Vector: _VectorType,
    float: lambda number: number,
    int: lambda number: types.intp,
    None: lambda number: types.void,
}


def _primitive(returns: object, emit: Callable[..., ir.Value | None]) -> Callable[..., Result]:
    """Make a function for compiled code, which `emit(emitter, *arguments)` writes out in place.

    Its first argument is a number, a `Pointer` or a `Vector`, and decides the type of the numbers.
    """

    def typed(typing_context: object, *argument_types: types.Type) -> object:
        number = getattr(argument_types[0], "dtype", argument_types[0])

        def write(
            context: BaseContext, builder: ir.IRBuilder, signature: object, packed: list[ir.Value]
        ) -> ir.Value | None:
            return emit(Emitter(builder, number), *cgutils.unpack_tuple(builder, packed[0]))

        result = _RESULT_TYPES[returns](number)
        return result(types.StarArgTuple.from_types(argument_types)), write

    return cast(Callable[..., Result], intrinsic(typed))


def compiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make a function part of its caller. LLVM would optimise the tiles anew at each real call."""
    inlined: Callable[Arguments, Result] = njit(inline="always")(function)
    return inlined


def procedure(emit: Callable[..., None]) -> Callable[..., None]:
    """Make a primitive that returns nothing, from a function of an `Emitter` and LLVM values."""
    return _primitive(None, emit)


load: Callable[[Pointer, int], Vector] = _primitive(Vector, Emitter.load)
store: Callable[[Pointer, int, Vector], None] = procedure(Emitter.store)
moved: Callable[[Pointer, int], Pointer] = _primitive(Pointer, Emitter.moved)
lanes_of: Callable[[Pointer], int] = _primitive(int, Emitter.lane_count)
spread: Callable[[float], Vector] = _primitive(Vector, Emitter.spread)
lane_sum: Callable[[Vector], float] = _primitive(float, Emitter.lane_sum)
lane_mean: Callable[[Vector, int], float] = _primitive(float, Emitter.lane_mean)
multiply_add: Callable[[Vector, Vector, Vector], Vector] = _primitive(Vector, Emitter.multiply_add)
maximum: Callable[[Vector, Vector], Vector] = _primitive(Vector, Emitter.maximum)
where_positive: Callable[[Vector, Vector, Vector], Vector] = _primitive(
    Vector, Emitter.where_positive
)
first_lanes: Callable[[Vector, int], Vector] = _primitive(Vector, Emitter.first_lanes)
sqrt: Callable[[Vector], Vector] = _primitive(Vector, Emitter.sqrt)


def _typed_first_entry(typing_context: object, array: types.Array) -> object:
    def write(
        context: BaseContext, builder: ir.IRBuilder, signature: object, arguments: list[ir.Value]
    ) -> ir.Value:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), write


first_entry: Callable[[FloatArray], Pointer] = intrinsic(_typed_first_entry)


def _define_operator(python_operator: object, instruction: str) -> None:
    """Make an operator between two vectors mean an LLVM instruction."""

    def emit(emitter: Emitter, x: ir.Value, y: ir.Value) -> ir.Value:
        return getattr(emitter.builder, instruction)(x, y)

    lane_by_lane: Callable[[Vector, Vector], Vector] = _primitive(Vector, emit)

    def on_vectors(x: types.Type, y: types.Type) -> Callable[[Vector, Vector], Vector] | None:
        if isinstance(x, _VectorType) and x == y:
            return lambda x, y: lane_by_lane(x, y)
        return None

    overload(python_operator, strict=False)(on_vectors)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
