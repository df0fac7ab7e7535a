"""Taking steps fast, on any device, from mathematics that is written once.

A step is written as a `Program`. A `Backend` loads it into a `Machine` that holds many runs, and
repeats it: `cpu.py` through the compiled `kernels.py`, and `gpu.py` through torch.
"""

from collapsetheory.solvers.engine.chain import Chain
from collapsetheory.solvers.engine.groups import RunSize, in_groups
from collapsetheory.solvers.engine.layers import LINEAR, RELU, Bias, LayerKind, Parameter
from collapsetheory.solvers.engine.machine import (
    ALL_RUNS,
    Array,
    Backend,
    Machine,
    Selection,
    Stack,
)
from collapsetheory.solvers.engine.program import Bundle, DType, Matrix, Program

__all__ = [
    "ALL_RUNS",
    "LINEAR",
    "RELU",
    "Array",
    "Backend",
    "Bias",
    "Bundle",
    "Chain",
    "DType",
    "LayerKind",
    "Machine",
    "Matrix",
    "Parameter",
    "Program",
    "RunSize",
    "Selection",
    "Stack",
    "in_groups",
]
