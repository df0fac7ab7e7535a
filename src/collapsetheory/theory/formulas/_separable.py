"""The formulas of an objective that is a sum of one-variable problems."""

import sympy as sp

from collapsetheory.theory.formulas._formulas import Formulas, largest
from collapsetheory.theory.formulas._maxima import MaxOverZ
from collapsetheory.theory.formulas._symbols import EXACT, decay_product, numbered, z
from collapsetheory.theory.formulas._typeset import tidy
from collapsetheory.theory.reduction import Form, ScaleFit, SoftmaxFit, decay_term


def of_separable(depth: sp.Expr, form: Form) -> Formulas:
    """Return the formulas of a form, with one size z a term."""
    fit, terms, constant = form
    sizes = numbered(z, len(terms))
    mean_decay = decay_product(depth) ** (1 / (depth + 1))
    critical = _critical_price(fit, depth)

    objective = constant
    for size, term in zip(sizes, terms, strict=True):
        price = term.weight * (term.cost_index(depth) * mean_decay)
        objective += term.weight * fit.value(EXACT, size) + decay_term(size, depth, price)
    index = sum(term.weight * term.cost_index(depth) for term in terms)
    return Formulas(
        objective=tidy(objective),
        variables=sizes,
        cost_index=tidy(index) if constant == 0 else sp.oo,
        threshold=largest(critical / term.cost_index(depth) for term in terms),
        loss=_shallow_loss(form, critical, mean_decay) if depth == 1 else None,
    )


def _shallow_loss(form: Form, critical: sp.Expr, mean_decay: sp.Expr) -> sp.Expr | None:
    """The minimum at L = 1, if it has a closed form. Past its threshold a term is zero."""
    loss = form.constant
    for term in form.terms:
        index = term.cost_index(sp.S.One)
        minimum = form.fit.shallow_minimum(EXACT, index * mean_decay)
        if minimum is None:
            return None
        at_zero = form.fit.value(EXACT, sp.S.Zero)
        loss += term.weight * sp.Piecewise(
            (minimum, mean_decay < critical / index), (at_zero, True)
        )
    return tidy(loss)


def _critical_price(fit: ScaleFit, depth: sp.Expr) -> sp.Expr:
    """Cross-entropy's critical price has a closed form at L = 1 alone."""
    if not isinstance(fit, SoftmaxFit):
        return fit.critical_price(depth)
    return fit.pull(EXACT, 0) if depth == 1 else MaxOverZ(depth, fit.near, fit.far)
