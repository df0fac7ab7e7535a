"""The processor's vector registers, as a type that compiled Python can use.

numba leaves vectors to LLVM's guesses, which fail for a matrix product and for arrays that may
overlap. Each function here stands for one or two LLVM instructions, and LLVM turns those into
whatever the processor has: AVX-512, AVX2 or NEON. They can be called from compiled code only.
"""

import operator

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, overload, register_model

_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
if "+avx512f" in _FEATURES:
    VECTOR_BYTES, REGISTERS = 64, 32
elif "+avx" in _FEATURES:
    VECTOR_BYTES, REGISTERS = 32, 16
else:
    VECTOR_BYTES, REGISTERS = 16, 32

INDEX = ir.IntType(32)  # of a lane


class Vector(types.Type):
    """As many numbers of one type as fill a register."""

    def __init__(self, number):
        self.number = number
        super().__init__(name=f"Vector({number})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager, vector):
        super().__init__(manager, vector, vector_of(vector.number))


def vector_of(number):
    """Return LLVM's type for a vector of a numba number type."""
    element = ir.FloatType() if number.bitwidth == 32 else ir.DoubleType()
    return ir.VectorType(element, 8 * VECTOR_BYTES // number.bitwidth)


class Emitter:
    """Writes LLVM instructions on vectors of one number type."""

    def __init__(self, builder, number):
        self.builder = builder
        self.type = vector_of(number)
        self.lanes = self.type.count
        self.zero = ir.Constant(self.type, None)
        self._bits = number.bitwidth

    def load(self, pointer, offset):
        return self.builder.load(self._address(pointer, offset), align=self._bits // 8)

    def store(self, pointer, offset, vector):
        self.builder.store(vector, self._address(pointer, offset), align=self._bits // 8)

    def spread(self, number):
        first = self.builder.insert_element(self.zero, number, INDEX(0))
        return self.shuffle(first, first, [0] * self.lanes)

    def shuffle(self, first, second, lanes):
        """Pick lanes, which are numbered through both vectors."""
        picks = ir.Constant(ir.VectorType(INDEX, self.lanes), lanes)
        return self.builder.shuffle_vector(first, second, picks)

    def multiply_add(self, x, y, z):
        return self.call("fmuladd", x, y, z)

    def maximum(self, x, y):
        """As in torch, a NaN in x stays."""
        return self.builder.select(self.builder.fcmp_ordered("<", x, y), y, x)

    def call(self, name, *vectors):
        """Call one of LLVM's own functions."""
        signature = ir.FunctionType(self.type, [self.type] * len(vectors))
        full_name = f"llvm.{name}.v{self.lanes}f{self._bits}"
        function = cgutils.get_or_insert_function(self.builder.module, signature, full_name)
        return self.builder.call(function, vectors)

    def _address(self, pointer, offset):
        return self.builder.bitcast(self.builder.gep(pointer, [offset]), self.type.as_pointer())


# An intrinsic is given the types of its arguments. It returns its signature, and a function that
# writes its instructions.


@intrinsic
def first_entry(typing_context, array):
    """Return a pointer to an array's first entry. Pointers, unlike slices, cost nothing."""

    def emit(context, builder, signature, arguments):
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), emit


@intrinsic
def moved(typing_context, pointer, offset):
    """Return the pointer that lies `offset` entries on."""

    def emit(context, builder, signature, arguments):
        return builder.gep(arguments[0], [arguments[1]])

    return pointer(pointer, types.intp), emit


@intrinsic
def lanes_of(typing_context, pointer):
    """Return how many of a pointer's numbers fill a vector."""

    def emit(context, builder, signature, arguments):
        return cgutils.intp_t(vector_of(pointer.dtype).count)

    return types.intp(pointer), emit


@intrinsic
def load(typing_context, pointer, offset):
    """Return the vector that starts at ``pointer[offset]``."""

    def emit(context, builder, signature, arguments):
        return Emitter(builder, pointer.dtype).load(*arguments)

    return Vector(pointer.dtype)(pointer, types.intp), emit


@intrinsic
def store(typing_context, pointer, offset, vector):
    """Write a vector from ``pointer[offset]`` on."""

    def emit(context, builder, signature, arguments):
        Emitter(builder, pointer.dtype).store(*arguments)

    return types.void(pointer, types.intp, vector), emit


@intrinsic
def spread(typing_context, number):
    """Return the vector with a number in every lane."""

    def emit(context, builder, signature, arguments):
        return Emitter(builder, number).spread(*arguments)

    return Vector(number)(number), emit


@intrinsic
def lane_sum(typing_context, vector):
    """Return the sum of a vector's lanes."""

    def emit(context, builder, signature, arguments):
        total = builder.extract_element(arguments[0], INDEX(0))
        for lane in range(1, vector_of(vector.number).count):
            total = builder.fadd(total, builder.extract_element(arguments[0], INDEX(lane)))
        return total

    return vector.number(vector), emit


@intrinsic
def maximum(typing_context, x, y):
    """Return the larger of two vectors, lane by lane."""

    def emit(context, builder, signature, arguments):
        return Emitter(builder, x.number).maximum(*arguments)

    return x(x, y), emit


@intrinsic
def sqrt(typing_context, x):
    """Return the square root of each lane."""

    def emit(context, builder, signature, arguments):
        return Emitter(builder, x.number).call("sqrt", *arguments)

    return x(x), emit


def _define_operator(python_operator, instruction):
    """Make an operator between two vectors mean an LLVM instruction."""

    @intrinsic
    def lane_by_lane(typing_context, x, y):
        def emit(context, builder, signature, arguments):
            return getattr(builder, instruction)(*arguments, flags=["contract"])

        return x(x, y), emit

    @overload(python_operator)
    def on_vectors(x, y):
        if isinstance(x, Vector) and x == y:
            return lambda x, y: lane_by_lane(x, y)
        return None


_define_operator(operator.add, "fadd")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
