"""The formulas of the residual model's collapsed solution."""

from collections.abc import Sequence

import sympy as sp

from collapsetheory.theory.arithmetic import Digits, Number
from collapsetheory.theory.formulas._formulas import Formulas
from collapsetheory.theory.formulas._maxima import Maximum, paired_up
from collapsetheory.theory.formulas._symbols import EXACT, w
from collapsetheory.theory.reduction import Shortcuts, SoftmaxFit, SquaredFit


def under_shortcuts(reduced: Shortcuts, depth: sp.Expr, mean_decay: sp.Expr) -> Formulas:
    """Return the formulas of a problem that is stated in sympy's expressions.

    The cost index and the threshold depend on the ratios of the decays, but not on their size.
    """
    rivals = reduced.fit.near if isinstance(reduced.fit, SoftmaxFit) else 0
    ratios = [number for pair in reduced.ratios for number in pair]
    arguments = (depth, rivals, reduced.outer / reduced.inner, *ratios)
    return Formulas(
        objective=_with_powers(reduced.objective(EXACT, w)),
        variables=(w,),
        cost_index=2 * reduced.inner / mean_decay / (depth + 1) / SizePerPenalty(*arguments),
        threshold=mean_decay / reduced.inner * MaxOverW(*arguments),
    )


class MaxOverW(Maximum):
    """The tie with zero of a `Shortcuts` whose `inner` is 1.

    After L come the number of rival classes under cross-entropy, or 0 under the squared loss, then
    `outer`, and then each ratio and its count.
    """

    def maximand(self) -> tuple[sp.Symbol, sp.Expr]:
        return w, _with_powers(_restated(self.args[1:]).break_even(EXACT, w))

    def maximum(self, digits: Digits, L: int, parameters: Sequence[Number]) -> Number:
        return _restated(parameters).critical_factor(digits)


class SizePerPenalty(Maximum):
    """One over the least penalty of outputs of size 1. Its arguments are those of `MaxOverW`."""

    def maximand(self) -> tuple[sp.Symbol, sp.Expr]:
        reduced = _restated(self.args[1:])
        penalty = reduced.outer / reduced.growth(EXACT, w) + reduced.block_penalty(EXACT, w)
        return w, 1 / _with_powers(penalty)

    def maximum(self, digits: Digits, L: int, parameters: Sequence[Number]) -> Number:
        return 1 / _restated(parameters).unit_penalty(digits)


def _restated(parameters: Sequence[Number]) -> Shortcuts:
    rivals, outer, *ratios = parameters
    fit = SquaredFit() if rivals == 0 else SoftmaxFit(rivals)
    return Shortcuts(fit, outer, inner=1, ratios=paired_up(ratios))


def _with_powers(expression: Number) -> sp.Expr:
    """Write exp((L - 1) log(1 + w)) as a power."""
    return sp.S(expression).replace(
        lambda part: part.func == sp.exp and part.args[0].as_independent(w)[1].func == sp.log,
        lambda part: (1 + w) ** part.args[0].as_independent(w)[0],
    )
