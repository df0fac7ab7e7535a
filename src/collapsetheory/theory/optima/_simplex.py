"""Neural collapse under cross-entropy: class means at the corners of a regular simplex."""

from typing import Annotated

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.theory._citations import GARROD_KEATING, ZHU
from collapsetheory.theory.arithmetic import Arithmetic, Number
from collapsetheory.theory.model import DUFM, Separable, check_size
from collapsetheory.theory.reduction import Form, Term


class Simplex(Separable):
    """A simplex in every layer of a network without ReLUs. It is optimal at L = 1."""

    origin = "simplex"

    def __init__(self, problem: DUFM) -> None:
        problem.require_width("DNC", problem.K - 1)
        super().__init__(problem, ZHU if problem.L == 1 else GARROD_KEATING)

    def form(self, arithmetic: Arithmetic, K: Number) -> Form:
        return Form(self.problem.loss_function.scale_fit(K), [Term(rank=K - 1, weight=1)])

    def class_vectors(self) -> Annotated[FloatArray, "neuron", "class"]:
        return simplex_basis(self.problem.K)[:-1]


def simplex_basis(K: int) -> Annotated[FloatArray, "vector", "class"]:
    """Return orthonormal rows: K - 1 that sum to zero, and then the constant one."""
    from scipy.linalg import helmert

    check_size(K * K)
    constant_first: FloatArray = helmert(K, full=True)
    return np.roll(constant_first, -1, axis=0)
