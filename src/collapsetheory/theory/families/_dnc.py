"""Deep neural collapse."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.theory._citations import DERIVED_HERE, LOW_RANK_PAPER, TIRER_BRUNA
from collapsetheory.theory.arithmetic import Arithmetic, Number, one_like
from collapsetheory.theory.blocks import Block, ClosedForm, Factors, PatternMatrices, Shape
from collapsetheory.theory.families._family import Family, ShapedFamily
from collapsetheory.theory.model import DUFM, Solution, check_problem, construct
from collapsetheory.theory.optima import Simplex, orthogonal_source
from collapsetheory.theory.reduction import Pairs
from collapsetheory.theory.residual import ResidualCollapse
from collapsetheory.theory.uneven import (
    UnusedBiases,
    is_uneven,
    uneven_dnc,
    without_bias,
    without_hidden_bias,
)


def dnc(p: DUFM) -> Solution:
    r"""Return deep neural collapse: orthogonal class means of equal length in every layer.

    Its loss is $\min_{u \ge 0} \frac{1}{2(1+u)} + \frac{L}{2}(K\bar\lambda)^{(L+1)/L} u^{1/L}$.
    Under cross-entropy the logits are a simplex, and so are the class means if no ReLU or
    constraint keeps them non-negative. With residual blocks, each block is w I, and every
    bias is left at zero.

    With unequal classes each size has its own length, and the smallest classes may be dropped. With
    a bias, the lengths and the last layer are refitted from there. Without ReLUs it is `optimum`,
    which at L = 1 is computed numerically where it has no formula. Hidden biases are left at zero,
    so better solutions may exist.

    Examples:
        >>> round(dnc(DUFM(L=4, K=10, n=50, weight_decay=0.004)).loss, 12)
        0.214623323978
    """
    check_problem(p)
    if p.architecture.has_hidden_bias:
        return UnusedBiases(p, dnc(without_hidden_bias(p)))
    if "residual" in p.departures:
        return UnusedBiases(p, dnc(without_bias(p))) if p.bias else ResidualCollapse(p)
    if is_uneven(p):
        return uneven_dnc(p)
    is_centred = p.loss_function.ignores_common_shift
    if is_centred and p.is_linear and not p.nonnegative:
        p.require("DNC", "loss", "activation", "width")
        return Simplex(p)
    # Linear layers above non-negative features could centre them, which orthogonal ones do not.
    allowed = ("nonnegative",) if is_centred else ("nonnegative", "activation")
    solution = construct(p, "DNC", [DNC(p.K).block(p.L)], allowed=allowed)
    if p.is_linear:
        solution.citation = orthogonal_source(p)
    return solution


@dataclass(frozen=True)
class DNC(ShapedFamily):
    """Every layer is the identity. Its cost index is its number of classes, at every depth."""

    classes: int

    family = "dnc"
    least_depth = 1
    citation = LOW_RANK_PAPER

    @property
    def name(self) -> str:
        return f"DNC({self.classes})"

    @property
    def K(self) -> int:
        return self.classes

    @property
    def rows(self) -> tuple[int, int]:
        return self.classes, self.classes

    @staticmethod
    def general_shape(K: Number) -> Shape:
        """Return the shape for any number of classes: an integer, an array or a symbol."""
        identity = [(one_like(K), K)]
        return Shape(hidden=identity, before=identity, after=identity, exit=K, mass=K)

    def shape(self, arithmetic: Arithmetic) -> Shape:
        return self.general_shape(arithmetic.number(self.classes))

    def matrices(self) -> PatternMatrices:
        identity = np.eye(self.classes)
        return PatternMatrices(identity, identity)

    def block(self, L: int) -> Block:
        return IdentityBlock(L, self, TIRER_BRUNA if L == 1 else self.citation)

    @classmethod
    def members(cls, K: int) -> Iterable[Family]:
        """One class is enough, since any other member is a direct sum of copies of it."""
        return [cls(1)]

    @classmethod
    def largest(cls, K: int, count: int) -> list[list[Family]]:
        return [[cls(K)]]


class IdentityBlock(ClosedForm):
    """DNC's block, whose index is exact and whose matrices need no decomposition."""

    is_filler = True

    def cost_index(self, arithmetic: Arithmetic) -> Number:
        return arithmetic.number(self.K)

    def factors(self) -> Factors:
        return [np.eye(self.K)] * self.L

    def ridge_classifier(self, scale: float) -> FloatArray:
        return np.eye(self.K) * (scale / (1 + scale))


class LostClasses(IdentityBlock):
    """Classes that get no neuron, where the width is too small for all. Their outputs are zero."""

    def __init__(self, L: int, K: int) -> None:
        super().__init__(L, DNC(K), DERIVED_HERE)
        self.name = f"zero({K})"

    @property
    def widths(self) -> tuple[int, ...]:
        return (0,) * self.L

    def spectrum(self, arithmetic: Arithmetic) -> Pairs:
        return [(arithmetic.number(0), self.K)]
