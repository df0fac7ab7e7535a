"""The formulas of one solution, for its problem. Importing this module loads sympy."""

import threading
from collections.abc import Callable, Sequence

import sympy as sp

from collapsetheory.theory.arithmetic import Arithmetic, Number
from collapsetheory.theory.blocks import Block
from collapsetheory.theory.formulas import EXACT, Formulas, K, L, Summand, better_of, of_separable
from collapsetheory.theory.model._arguments import CLASSIC_VARIANTS, EVEN_VARIANTS
from collapsetheory.theory.model._problem import DUFM
from collapsetheory.theory.reduction import Form

# sympy sets mpmath's global precision while it compares numbers, and two threads would leave it so.
_SYMPY_LOCK = threading.RLock()


def of_blocks(p: DUFM, blocks: Sequence[Block], rivals: Sequence[Block]) -> Formulas:
    """Return the formulas of a direct sum, with numbers for L and K and symbols for the decays.

    With `rivals`, the blocks of a second form, they are those of the better form at each decay.

    Examples:
        >>> from collapsetheory.theory.families import DNC
        >>> of_blocks(DUFM(L=3, K=5), [DNC(2).block(3), DNC(3).block(3)], rivals=[]).variables
        (u_1, u_2)
    """
    p.require("a construction", *EVEN_VARIANTS)
    loss = p.loss_function

    def of_one_form(form: Sequence[Block]) -> Formulas:
        summands = [Summand.of_block(block, with_mass=loss.needs_mass) for block in form]
        return loss.formulas(sp.S(p.L), sp.S(p.K), summands)

    with _SYMPY_LOCK:
        own = of_one_form(blocks)
        return better_of(own, of_one_form(rivals)) if rivals else own


def of_form(p: DUFM, form: Callable[[Arithmetic, Number], Form]) -> Formulas:
    """Return the formulas of a separable solution, with K as a symbol if all classes are alike.

    Examples:
        >>> from collapsetheory.theory import optimum
        >>> p = DUFM(L=1, K=4)
        >>> of_form(p, optimum(p).form).threshold
        1/K
    """
    p.require("a separable solution", *CLASSIC_VARIANTS)
    classes = K if p.is_balanced and p.allows_width(p.K) else sp.S(p.K)
    with _SYMPY_LOCK:
        return of_separable(sp.S.One if p.L == 1 else L, form(EXACT, classes))
