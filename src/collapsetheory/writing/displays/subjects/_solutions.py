"""One solution as a subject, and the numbers with which its display ends."""

import math
from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from collapsetheory._core.checks import shown
from collapsetheory._core.errors import InputError
from collapsetheory.theory import Construction, Solution
from collapsetheory.theory.arithmetic import Digits, Number
from collapsetheory.theory.blocks import Block, ClosedForm
from collapsetheory.theory.families import DNC, SRG
from collapsetheory.theory.formulas import EXACT, K, L
from collapsetheory.theory.model import Separable, derived_from
from collapsetheory.theory.residual import ResidualCollapse
from collapsetheory.writing.displays._display import Section
from collapsetheory.writing.displays._range import Range, has_one_decay
from collapsetheory.writing.displays._symbols import F, F_hat, kappa, mean_decay
from collapsetheory.writing.displays._values import Part, Values
from collapsetheory.writing.displays.subjects._blocks import (
    HELD_DIGITS,
    decimal,
    is_short,
    numbers_of,
    recognised,
)
from collapsetheory.writing.displays.subjects._construction import Blocks
from collapsetheory.writing.displays.subjects._crossings import decays_of_the_lower_form
from collapsetheory.writing.displays.subjects._general import of_blocks, of_dnc
from collapsetheory.writing.displays.subjects._one_scale import OneScale, ell, exponent, with_index
from collapsetheory.writing.displays.subjects._residual import Residual
from collapsetheory.writing.displays.subjects._ridge import Ridge
from collapsetheory.writing.displays.subjects._subject import Subject
from collapsetheory.writing.displays.subjects._unseparated import Unseparated
from collapsetheory.writing.typesetting import BigO, InOrder

_MAX_MARGIN = "the max-margin classifier"
_SEPARATING = "a classifier whose margins are all positive"
_SOLVED_DIGITS = 7  # to which a classifier without a formula is found


def of_solution(solution: Solution, digits: int) -> Subject:
    """Return the subject of a solution, which holds at its L and K.

    Simplex logits invert the last class means. A network that was found by descent has full rank
    by faint directions at best, and their bound is then far above its loss.
    """
    is_centred = solution.problem.loss_function.ignores_common_shift
    if is_centred and isinstance(solution, Construction) and not _has_closed_form(solution.blocks):
        return _with_max_margin(solution, digits)
    return of_formulas(solution, digits)


def of_formulas(solution: Solution, digits: int) -> Subject:
    """Return the subject of a solution's `formulas`, or of its cost index where it has none."""
    if isinstance(solution, Separable):
        return _of_separable(solution, digits)
    if isinstance(solution, ResidualCollapse):
        return Residual("DNC", Range.of(solution.problem), solution.citation, digits)
    if not isinstance(solution, Construction):
        raise InputError(f"there is no formula for the solution {shown(solution)}")

    p, span = solution.problem, Range.of(solution.problem)
    if _is_dnc(solution.blocks):
        return of_dnc("DNC", span, solution.citation, digits)
    is_centred = p.loss_function.ignores_common_shift
    if is_centred and solution.simplex_logit_index == math.inf:
        return _with_max_margin(solution, digits)
    blocks = Blocks(numbers_of(solution.blocks, digits, with_mass=is_centred))
    subject = of_blocks(blocks, span, solution.citation, digits)
    if solution.rivals and isinstance(subject, Ridge):
        span = replace(span, decays=decays_of_the_lower_form(solution))
        return replace(subject, range=span, has_rival=True)
    return subject


def at_small_decay(solution: Solution) -> Solution:
    """Return the form of a solution that is the lower as the decay vanishes."""
    if isinstance(solution, Construction) and solution.rivals:
        forms = (solution.blocks, solution.rivals)
        constructions = [Construction(solution.problem, blocks) for blocks in forms]
        return min(constructions, key=lambda form: form.cost_index)
    return solution


def in_numbers(solution: Solution, subject: Subject, sections: list[Section]) -> list[Section]:
    """Return the closing sections, with the values of the parts in the solution's own problem."""
    if not subject.stated():
        return []
    p, digits = solution.problem, Digits(HELD_DIGITS)
    parts = subject.displayed(sections).parts
    values = Values(parts, subject.range.values(p, digits), digits)
    given = {part.name for part in parts if isinstance(part.value, sp.Number)}
    if has_one_decay(p):
        given.add(mean_decay)
    stated = [symbol for symbol in subject.stated() if symbol not in given]
    results = [Part(symbol, _stated(symbol, values)) for symbol in stated]
    words = f"With {subject.range.settings(subject.digits)}, the values are"
    closing = [Section(words, results=results)]
    if isinstance(solution, Construction) and subject.classifier:
        closing.append(_with_the_best_classifier(solution, has_index=kappa in subject.stated()))
    return closing


def of_the_best_classifier(solution: Solution, subject: Subject) -> list[Section]:
    """Return the expansion of the loss itself, where that of `subject` is only a bound's.

    Scaling the max-margin classifier gives at most g(κ λ̄). Any classifier with the least margin z
    pays as much for it, and its fit is at least log(1 + e^-z)/K. That is g with 1/K for K - 1,
    which moves ℓ by a constant.
    """
    if not (isinstance(solution, Construction) and subject.classifier) or solution.problem.L == 1:
        return []
    if not solution.has_least_index:
        return []
    price = kappa * mean_decay
    first = price * ell**exponent / exponent
    second = (1 - exponent) * price * ell ** (exponent - 1) * sp.log(ell)
    parts = [Part(F, InOrder(first, second, BigO(mean_decay * ell ** (exponent - 1))))]
    if kappa not in subject.stated():
        parts.append(Part(kappa, decimal(solution.cost_index)))
    return [Section("With the best classifier the loss is", parts, most_digits=_SOLVED_DIGITS)]


def _with_the_best_classifier(solution: Construction, has_index: bool) -> Section:
    results = [] if has_index else [Part(kappa, decimal(solution.cost_index))]
    is_best = solution.has_best_classifier and solution.has_least_index
    words = "The best classifier gives" if is_best else "The best classifier that we found gives"
    results.append(Part(F, decimal(solution.loss)))
    return Section(words, results=results, most_digits=_SOLVED_DIGITS)


def _stated(symbol: sp.Symbol, values: Values) -> sp.Expr:
    """A cost index or a threshold can be a short fraction. A loss is shown as a decimal."""
    value = values.of(symbol)
    return decimal(value) if symbol in (F, F_hat, mean_decay) else recognised(value)


def _is_dnc(blocks: Sequence[Block]) -> bool:
    first = blocks[0]
    is_identity = isinstance(first, ClosedForm) and isinstance(first.pattern, DNC)
    return len(blocks) == 1 and is_identity and first.full_rank


def _has_closed_form(blocks: Sequence[Block]) -> bool:
    """SRG with classes deleted is held as matrices, and counts as a closed form."""
    of_cut_srg = derived_from(SRG.citation)
    return all(isinstance(block, ClosedForm) or block.citation == of_cut_srg for block in blocks)


def _with_max_margin(solution: Construction, digits: int) -> Subject:
    """The bound g(κ λ̄), which holds at any rank of the last class means."""
    p, name = solution.problem, f"this network of width {solution.width}"
    if solution.cost_index == math.inf:
        span = replace(Range.of(p), decays=(p.mean_decay, p.mean_decay))
        digits = min(digits, _SOLVED_DIGITS)
        return Unseparated(name, span, solution.citation, digits, decimal(solution.loss))
    return OneScale(
        name=name,
        range=Range.of(p),
        citation=solution.citation,
        digits=min(digits, _SOLVED_DIGITS),
        fit=p.loss_function.scale_fit(K),
        terms=[(sp.S.One, kappa)],
        index=with_index([(decimal(solution.cost_index), None)]),
        bound=_MAX_MARGIN if solution.has_least_index else _SEPARATING,
    )


def _of_separable(solution: Separable, digits: int) -> OneScale:
    p = solution.problem
    if p.is_balanced:
        depth = sp.S.One if p.L == 1 else L
        fit, terms, constant = solution.form(EXACT, K)
        convert = _with_short_numbers
    else:  # each size of class has a term, and no symbols
        precise = Digits(HELD_DIGITS)
        depth, fit = precise.number(p.L), p.loss_function.scale_fit(K)
        _, terms, constant = solution.form(precise, precise.number(p.K))
        convert = recognised
    pairs = [(convert(term.weight), convert(term.cost_index(depth))) for term in terms]
    name = f"the {solution.origin} solution"
    subject = OneScale(name, Range.of(p), solution.citation, digits, fit, pairs, convert(constant))
    if len(pairs) > 1 or pairs[0][0] != 1:
        return subject
    return replace(subject, terms=[(sp.S.One, kappa)], index=with_index([(pairs[0][1], None)]))


def _with_short_numbers(value: Number) -> sp.Expr:
    """A bias's decay can make a long fraction, which becomes a decimal."""
    expression = sp.S(value)
    long = [number for number in expression.atoms(sp.Rational) if not is_short(number)]
    if long:
        return expression.xreplace({number: number.evalf(HELD_DIGITS) for number in long})
    return sp.factor(expression) if expression.is_rational_function() else expression
