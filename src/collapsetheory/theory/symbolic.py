r"""The closed forms as sympy expressions, for papers.

The symbols are `L`, `K`, `r`, `n`, `lambda_H` and `lambda_W`, and the scales `u` and `z`. With one
decay a layer, `lambda_W` is their geometric mean. A threshold is a value of
$\bar\lambda = (n\lambda_H\lambda_W^L)^{1/(L+1)}$.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import sympy as sp

from collapsetheory._core.checks import choice
from collapsetheory.theory import _scale, _shapes
from collapsetheory.theory._arithmetic import Arithmetic, Number, as_typed, exact
from collapsetheory.theory._blocks import Block, Pairs, Shape, inverse_trace, product
from collapsetheory.theory._family_blocks import best_lift, last_eigenvalues, scheme_shape
from collapsetheory.theory._fits import Fit, Softmax, Squared, decay_term
from collapsetheory.theory._problem import DUFM, LOSSES
from collapsetheory.theory._schemes import Algebra
from collapsetheory.theory._separable import Form, Term
from collapsetheory.theory._typeset import MaxOverU, MaxOverZ, tidy, u, z

L, K, r, n = sp.symbols("L K r n", positive=True, integer=True)
lambda_H, lambda_W = sp.symbols("lambda_H lambda_W", positive=True)
_EXACT = exact()
_PAIRS = r * (r - 1) / 2


class Formulas(NamedTuple):
    """A solution's formulas. `sympy.latex` prints each.

    Attributes:
        objective: Its minimum over non-negative `variables` is the loss.
        variables: One scale for each block.
        cost_index: It fixes the loss as the decays vanish.
        threshold: The mean decay from which the solution is zero.
        loss: The minimum in closed form, where there is one (at L = 1).
    """

    objective: sp.Expr
    variables: tuple[sp.Symbol, ...]
    cost_index: sp.Expr
    threshold: sp.Expr
    loss: sp.Expr | None = None


class Rate(NamedTuple):
    """The cost index over K is asymptotic to `ratio`, which is a constant times K^`exponent`."""

    ratio: sp.Expr
    exponent: sp.Expr


def dnc(loss: str = "squared") -> Formulas:
    r"""Return DNC's formulas for ReLU layers, in L, K, n and the decays.

    Examples:
        >>> dnc().cost_index
        K
    """
    if choice("loss", loss, LOSSES) == "cross-entropy":
        deep = _under_softmax(L, K, [_Parts.of(_shapes.dnc_shape(K), L)])
        simplex = _separable(sp.S.One, Form(Softmax(K - 1), [Term(K - 1, 1)]))
        return _by_cases((deep, L >= 2), (simplex, sp.Eq(L, 1)))
    return _under_squares(L, K, [_Parts.of(_shapes.dnc_shape(K), L)])


def srg(loss: str = "squared", shallow: bool = False) -> Formulas:
    """Return SRG's formulas in r, for K = r(r-1)/2 and L >= 2, or for L = 2 alone if `shallow`.

    For any other K, a solution's own `formulas` hold them.

    Examples:
        >>> (srg().cost_index / 10).subs({L: 4, r: 5}).evalf(9)
        0.816807995
    """
    under = _under_squares if choice("loss", loss, LOSSES) == "squared" else _under_softmax
    two, deep = (under(x, _PAIRS, [_Parts.of(_shapes.srg_shape(r), x)]) for x in (sp.S(2), L))
    if shallow:
        return _by_cases((two, r >= 4))
    return _by_cases((deep, (L >= 3) & (r >= 4)), (two, sp.Eq(L, 2) & (r >= 4)))


def _by_cases(*cases: tuple[Formulas, sp.Basic]) -> Formulas:
    """Formulas that hold each under a condition, and are NaN elsewhere."""
    pieces = {
        name: sp.Piecewise(*((getattr(formulas, name), holds) for formulas, holds in cases))
        for name in ("objective", "cost_index", "threshold")
    }
    return cases[0][0]._replace(**pieces)


def srg_index_power() -> sp.Expr:
    """Return (κ/K)^(L+1) for SRG, with L >= 3."""
    parts = _Parts.of(_shapes.srg_shape(r), L)
    power = sp.powsimp(parts.cost * inverse_trace(parts.spectrum) / _PAIRS ** (L + 1))
    return sp.Piecewise((power, L >= 3))


def srg_rate() -> Rate:
    """Derive SRG's large-K rate, for L >= 3.

    Examples:
        >>> srg_rate().exponent
        (3 - L)/(2*(L + 1))
    """
    return rate(_shapes.srg_shape(r), _PAIRS)


def rate(shape: Shape, classes: sp.Expr) -> Rate:
    """Derive the large-K rate of a family in r, from the leading order of each factor."""
    eps = sp.Dummy(positive=True)
    scale, order = classes.subs(r, 1 / eps).leadterm(eps)
    factors = [*shape.cost_factors(_EXACT, L, False), (inverse_trace(shape.after), 1)]
    constant, power = sp.S.One, -(L + 1)
    for base, exponent in factors:
        coefficient, degree = sp.factor(sp.S(base).subs(r, 1 / eps)).leadterm(eps)
        constant *= (coefficient / scale ** (degree / order)) ** exponent
        power += exponent * degree / order
    exponent = _fraction(power / (L + 1))
    base, leading = sp.powsimp(sp.expand_power_base(constant)).as_base_exp()
    ratio = base ** _fraction(leading / (L + 1)) * K**exponent
    return Rate(sp.Piecewise((ratio, L >= 3)), exponent)


def scheme_rate(algebra: Algebra, t: int, constant: bool) -> Rate:
    """Derive the rate of a family with threshold 1, above which G has t levels."""
    x = algebra._replace(gram=sp.factor(algebra.gram), hidden=sp.factor(algebra.hidden))
    offset = sp.factor(x.K - x.gram[0])
    lift = best_lift(_EXACT, x, offset) if constant else x.hidden[0]
    return rate(scheme_shape(x, offset, lift, last_eigenvalues(x, t, 1, 1)), x.K)


def _fraction(x: sp.Expr) -> sp.Expr:
    top, bottom = sp.fraction(sp.cancel(x))
    content, bottom = bottom.as_content_primitive()
    return sp.Mul(top, 1 / content, 1 / bottom)


def values(p: DUFM) -> dict[sp.Symbol, sp.Expr]:
    """Return the exact value in a problem of each symbol, for `subs`."""
    decays = [sp.S(as_typed(decay)) for decay in p.weight_decays]
    found = {L: p.L, K: p.K, n: sp.Rational(p.N, p.K), lambda_H: as_typed(p.feature_decay)}
    found[lambda_W] = sp.Mul(*decays) ** sp.Rational(1, p.L)
    if (points := (1 + sp.sqrt(8 * p.K + 1)) / 2).is_integer:
        found[r] = points
    return {symbol: sp.S(value) for symbol, value in found.items()}


def of_blocks(p: DUFM, blocks: Sequence[Block], rivals: Sequence[Block]) -> Formulas:
    """The formulas of a direct sum, with numbers for L and K."""
    depth, classes = sp.S(p.L), sp.S(p.K)
    if p.loss != "squared":
        return _under_softmax(depth, classes, [_Parts.measured(b, True) for b in blocks])
    own, others = ([_Parts.measured(b, False) for b in group] for group in (blocks, rivals))
    limits = [_limit(depth, classes, parts) for parts in (*own, *others)]
    formulas = _under_squares(depth, classes, own)._replace(threshold=_largest(limits))
    if not others:
        return formulas
    forms = [formulas, _under_squares(depth, classes, others)]
    scales = max((form.variables for form in forms), key=len)
    objectives = [
        tidy(x.objective.xreplace(dict(zip(x.variables, scales, strict=False)))) for x in forms
    ]
    return formulas._replace(objective=sp.Min(*objectives, evaluate=False), variables=scales)


def of_form(p: DUFM, form: Callable[[Arithmetic, Number], Form]) -> Formulas:
    """The formulas of a separable solution, with K as a symbol if all classes are alike."""
    alike = isinstance(p.n, int) and (p.width or p.K) >= p.K
    return _separable(sp.S.One if p.L == 1 else L, form(_EXACT, K if alike else sp.S(p.K)))


class _Parts(NamedTuple):
    cost: sp.Expr
    spectrum: Pairs
    mass: sp.Expr

    @classmethod
    def measured(cls, block: Block, with_mass: bool) -> "_Parts":
        spectrum = [(_short(s), sp.S(count)) for s, count in block.spectrum(_EXACT) if count != 0]
        mass = _short(block.mass(_EXACT)) if with_mass else sp.nan
        return cls(_short(block.cost(_EXACT)), spectrum, mass)

    @classmethod
    def of(cls, shape: Shape, depth: sp.Expr) -> "_Parts":
        hidden, before, after = ([(sp.factor(s), c) for s, c in x] for x in shape[:3])
        factored = Shape(hidden, before, after, shape.exit, shape.mass)
        factors = factored.cost_factors(_EXACT._replace(sqrt=_root), depth, depth == 2)
        cost = product([(sp.factor_terms(base), exponent) for base, exponent in factors])
        return cls(cost, factored.after, shape.mass)


def _short(x: Number) -> sp.Expr:
    """Turn a number into 30 decimal digits if its exact form has over 40."""
    long = any(max(abs(y.p), y.q) > 10**40 for y in sp.S(x).atoms(sp.Rational))
    return sp.S(x).evalf(30) if long else sp.S(x)


def _root(x: sp.Expr) -> sp.Expr:
    """A square root for r >= 4, where every factor of a spectrum is non-negative."""
    return sp.powdenest(sp.sqrt(x), force=True).replace(sp.Abs, lambda y: y)


def _collected(x: sp.Expr) -> sp.Expr:
    """Join the powers of each base in a product."""
    factors = (sp.factor(y) if y.is_polynomial() else y for y in sp.Mul.make_args(x))
    return sp.powsimp(sp.Mul(*factors), combine="exp")


def _power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    power = _collected(base) ** exponent
    return power.replace(sp.Abs, lambda y: y)  # each base is a product of positive factors


def _largest(expressions: Sequence[sp.Expr]) -> sp.Expr:
    return sp.Max(*map(tidy, expressions), evaluate=False)


def _variables(symbol: sp.Symbol, count: int) -> tuple[sp.Symbol, ...]:
    return (symbol,) if count == 1 else sp.symbols(f"{symbol}_1:{count + 1}", nonnegative=True)


def _decays(depth: sp.Expr) -> sp.Expr:
    return n * lambda_H * lambda_W**depth


def _index(depth: sp.Expr, block: _Parts) -> sp.Expr:
    if any(s == 0 for s, _ in block.spectrum):
        return sp.oo
    return _power(block.cost * inverse_trace(block.spectrum), 1 / (depth + 1))


def _limit(depth: sp.Expr, classes: sp.Expr, block: _Parts) -> sp.Expr:
    """The mean decay from which a block is zero."""
    if all(s == 0 for s, _ in block.spectrum):
        return sp.S.Zero
    if all(s == 1 for s, _ in block.spectrum):
        size = sum(count for _, count in block.spectrum)
        critical = Squared().critical(
            sp.Float(depth, 30) if depth.is_number and depth > 20 else depth
        )
        return critical * size / _index(depth, block) / classes
    best = MaxOverU(depth, *(x for pair in block.spectrum for x in pair))
    return best ** (depth / (depth + 1)) / _power(block.cost, 1 / (depth + 1)) / classes


def _under_squares(depth: sp.Expr, classes: sp.Expr, blocks: Sequence[_Parts]) -> Formulas:
    scales, objective = _variables(u, len(blocks)), sp.S.Zero
    for scale, (cost, spectrum, _) in zip(scales, blocks, strict=True):
        a = _power(_decays(depth) * classes * cost, 1 / depth)
        objective += _scale.objective(scale, a, depth, classes, spectrum)
    index = sp.Add(*(_index(depth, block) for block in blocks))
    limits = [_limit(depth, classes, block) for block in blocks]
    return Formulas(tidy(objective), scales, tidy(index), _largest(limits))


def _under_softmax(depth: sp.Expr, classes: sp.Expr, blocks: Sequence[_Parts]) -> Formulas:
    powers = [cost * (inverse_trace(spectrum) - mass / classes) for cost, spectrum, mass in blocks]
    index = sp.Add(*(_power(power, 1 / (depth + 1)) for power in powers))
    return _separable(depth, Form(Softmax(classes - 1), [Term(index, 1)]))


def _separable(depth: sp.Expr, form: Form) -> Formulas:
    fit, terms, constant = form
    scales, decay = _variables(z, len(terms)), _decays(depth) ** (1 / (depth + 1))
    critical, objective, loss = _critical(fit, depth), constant, constant
    for scale, term in zip(scales, terms, strict=True):
        x = term.cost(depth) * decay
        objective += term.weight * fit.fit(_EXACT, scale) + decay_term(
            scale, depth, term.weight * x
        )
        pieces = (
            (fit.shallow_minimum(_EXACT, x), decay < critical / term.cost(depth)),
            (fit.fit(_EXACT, sp.S.Zero), True),
        )
        loss += term.weight * sp.Piecewise(*pieces) if depth == 1 else 0
    index = sp.oo if constant != 0 else sum(term.weight * term.cost(depth) for term in terms)
    threshold = _largest([critical / term.cost(depth) for term in terms])
    solved = depth == 1 and getattr(fit, "far", 0) == 0
    return Formulas(tidy(objective), scales, tidy(index), threshold, tidy(loss) if solved else None)


def _critical(fit: Fit, depth: sp.Expr) -> sp.Expr:
    if not isinstance(fit, Softmax):
        return fit.critical(depth)
    return fit.pull(_EXACT, 0) if depth == 1 else MaxOverZ(depth, fit.near, fit.far)
