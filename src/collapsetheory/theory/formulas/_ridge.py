"""The formulas of a direct sum whose blocks each have a ridge classifier and a scale."""

from collections.abc import Sequence
from itertools import chain

import sympy as sp

from collapsetheory.theory.formulas._formulas import Formulas, largest
from collapsetheory.theory.formulas._maxima import MaxOverU
from collapsetheory.theory.formulas._summand import Summand, tidy_power
from collapsetheory.theory.formulas._symbols import decay_product, numbered, u
from collapsetheory.theory.formulas._typeset import tidy
from collapsetheory.theory.reduction import SquaredFit, ridge

_DEEPEST_EXACT = 20  # beyond it, the powers of L in DNC's threshold are too long to print
_SHOWN_DIGITS = 30


def under_ridge(depth: sp.Expr, classes: sp.Expr, blocks: Sequence[Summand]) -> Formulas:
    """Return the formulas of a direct sum under the squared loss, with one scale u a block."""
    scales = numbered(u, len(blocks))
    objective = sp.S.Zero
    for scale, block in zip(scales, blocks, strict=True):
        price = tidy_power(decay_product(depth) * classes * block.cost, 1 / depth)
        objective += ridge.objective(scale, price, depth, classes, block.spectrum)
    return Formulas(
        objective=tidy(objective),
        variables=scales,
        cost_index=tidy(sp.Add(*(_cost_index(depth, block) for block in blocks))),
        threshold=largest(_threshold(depth, classes, block) for block in blocks),
    )


def _cost_index(depth: sp.Expr, block: Summand) -> sp.Expr:
    if any(square == 0 for square, _ in block.spectrum):
        return sp.oo
    return tidy_power(block.cost * block.inverse_trace, 1 / (depth + 1))


def _threshold(depth: sp.Expr, classes: sp.Expr, block: Summand) -> sp.Expr:
    """The mean decay from which a block is zero. Only a flat spectrum gives a closed form."""
    squares = {square for square, _ in block.spectrum}
    if squares == {0}:
        return sp.S.Zero
    if squares == {1}:
        is_long = depth.is_number and depth > _DEEPEST_EXACT
        critical = SquaredFit().critical_price(sp.Float(depth, _SHOWN_DIGITS) if is_long else depth)
        own_classes = sum(count for _, count in block.spectrum)
        return critical * own_classes / _cost_index(depth, block) / classes
    critical = MaxOverU(depth, *chain.from_iterable(block.spectrum))
    return critical ** (depth / (depth + 1)) / tidy_power(block.cost, 1 / (depth + 1)) / classes
