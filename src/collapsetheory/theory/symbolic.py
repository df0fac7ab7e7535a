r"""The closed forms as sympy expressions, for papers.

The symbols are `L`, `K`, `r`, `n`, `lambda_H` and `lambda_W`, and the scales `u` and `z`. With one
decay a layer, `lambda_W` is their geometric mean. A threshold is a value of
$\bar\lambda = (n\lambda_H\lambda_W^L)^{1/(L+1)}$.

A formula that has cases, or holds only on a range, is a `sympy.Piecewise`, which is NaN outside it.
`ct.latex` sets any of them with its parts named.
"""

from functools import cache

import sympy as sp

from collapsetheory.theory.arithmetic import as_typed
from collapsetheory.theory.families import DNC, SRG
from collapsetheory.theory.families.schemes import scheme_rate
from collapsetheory.theory.formulas import (
    Formulas,
    General,
    K,
    L,
    Rate,
    Summand,
    by_cases,
    lambda_H,
    lambda_W,
    n,
    of_separable,
    r,
    rate,
    u,
    z,
)
from collapsetheory.theory.losses import Loss, loss_named
from collapsetheory.theory.model import CLASSIC_VARIANTS, DUFM, check_problem
from collapsetheory.theory.model._formulas import of_blocks, of_form
from collapsetheory.theory.reduction import Form, Term

__all__ = [
    "Formulas",
    "K",
    "L",
    "Rate",
    "dnc",
    "lambda_H",
    "lambda_W",
    "n",
    "of_blocks",
    "of_form",
    "r",
    "rate",
    "scheme_rate",
    "srg",
    "srg_index_power",
    "srg_rate",
    "u",
    "values",
    "z",
]

_SRG_CLASSES = r * (r - 1) / 2
_SRG_EXISTS = r >= 4


def dnc(loss: str = "squared") -> Formulas:
    r"""Return DNC's formulas for ReLU layers, in L, K, n and the decays.

    Under cross-entropy, L = 1 is a case of its own: there is no ReLU, and DNC is a simplex.

    Examples:
        >>> dnc().cost_index
        K
    """
    return _dnc(loss_named(loss)).about(General("DNC", loss))


@cache
def _dnc(loss_function: Loss) -> Formulas:
    orthogonal = loss_function.formulas(L, K, [Summand.of_shape(DNC.general_shape(K), L)])
    if not loss_function.ignores_common_shift:
        return orthogonal
    simplex = Form(loss_function.scale_fit(K), [Term(rank=K - 1, weight=1)])
    return by_cases([(orthogonal, L >= 2), (of_separable(sp.S.One, simplex), sp.Eq(L, 1))])


def srg(loss: str = "squared", shallow: bool = False) -> Formulas:
    """Return SRG's formulas in r, for K = r(r-1)/2 with r >= 4.

    They have a case for L >= 3, and one for L = 2, where there is no hidden layer. For any other K,
    a solution's own `formulas` hold them. Under cross-entropy they are those of simplex logits, so
    the loss and the cost index are upper bounds.

    Args:
        loss: The name of the loss.
        shallow: Return the case L = 2 alone, in which L does not occur.

    Examples:
        >>> (srg().cost_index / 10).subs({L: 4, r: 5}).evalf(9)
        0.816807995
    """
    return _srg(loss_named(loss), bool(shallow)).about(General("SRG", loss, bool(shallow)))


@cache
def _srg(loss_function: Loss, shallow: bool) -> Formulas:
    def at(depth: sp.Expr) -> Formulas:
        block = Summand.of_shape(SRG.general_shape(r), depth)
        return loss_function.formulas(depth, _SRG_CLASSES, [block])

    if shallow:
        return by_cases([(at(sp.S(2)), _SRG_EXISTS)])
    return by_cases([(at(L), (L >= 3) & _SRG_EXISTS), (at(sp.S(2)), sp.Eq(L, 2) & _SRG_EXISTS)])


def srg_index_power() -> sp.Expr:
    """Return (κ/K)^(L+1) for SRG under the squared loss, for L >= 3. Below 1, SRG beats DNC.

    Examples:
        >>> (srg_index_power().subs({L: 4, r: 5}) ** sp.Rational(1, 5)).evalf(9)
        0.816807995
    """
    block = Summand.of_shape(SRG.general_shape(r), L)
    power = sp.powsimp(block.cost * block.inverse_trace / _SRG_CLASSES ** (L + 1))
    return sp.Piecewise((power, L >= 3))


def srg_rate() -> Rate:
    """Derive SRG's large-K rate, for L >= 3.

    Examples:
        >>> srg_rate().exponent
        (3 - L)/(2*(L + 1))
    """
    return SRG.general_rate()


def values(p: DUFM) -> dict[sp.Symbol, sp.Expr]:
    """Return the exact value in a problem of each symbol, for `subs`.

    `r` has one only if K = r(r-1)/2.

    Examples:
        >>> found = values(DUFM(L=3, K=10, weight_decay=0.004))
        >>> found[r], found[lambda_W]
        (5, 1/250)
    """
    check_problem(p)
    p.require("a formula", *CLASSIC_VARIANTS, "residual")
    decays = [sp.S(as_typed(decay)) for decay in p.weight_decays]
    found = {
        L: sp.S(p.L),
        K: sp.S(p.K),
        n: sp.Rational(p.N, p.K),
        lambda_H: sp.S(as_typed(p.feature_decay)),
        lambda_W: sp.Mul(*decays) ** sp.Rational(1, p.L),
    }
    points = (1 + sp.sqrt(8 * p.K + 1)) / 2
    if points.is_integer:
        found[r] = points
    return found
