"""The problems for which a display holds."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR

import sympy as sp

from collapsetheory._core.checks import shown
from collapsetheory._core.errors import InputError
from collapsetheory.theory import DUFM
from collapsetheory.theory.arithmetic import Digits, Number, as_typed
from collapsetheory.theory.formulas import K, L, lambda_H, lambda_W, n, r
from collapsetheory.theory.model import MAX_L
from collapsetheory.writing._decimals import geometric_mean, rounded, with_relation, written
from collapsetheory.writing.typesetting import Printer

_LOSS_NAMES = {"squared": "the squared loss"}  # any other is called by its own name
_DIGITS_OF_A_CROSSING = 9  # to which floats locate the decay at which two forms tie


@dataclass(frozen=True)
class Range:
    """A set of problems, which says what it is in words and refuses any other.

    Attributes:
        model: A problem of the set. The others have its loss and its departures.
        depths: The values of L.
        classes: K, as a number, as the symbol itself, or in the size r of a family's member.
        least_size: The least r.
        decays: The least and the greatest mean decay.
    """

    model: DUFM
    depths: range
    classes: sp.Expr
    least_size: int = 1
    decays: tuple[float, float] = (0, math.inf)

    @classmethod
    def of(cls, p: DUFM) -> "Range":
        """Return the range of one solution's formulas: its problem, at any decays."""
        return cls(p, range(p.L, p.L + 1), sp.S(p.K))

    @classmethod
    def general(cls, loss: str, least_depth: int, classes: sp.Expr, least_size: int = 1) -> "Range":
        """Return the default model under one loss, from some depth on."""
        model = replace(DUFM(L=2, K=2), loss=loss)  # type: ignore[arg-type]  # DUFM checks it
        return cls(model, range(least_depth, MAX_L + 1), classes, least_size)

    def phrase(self, digits: int) -> str:
        """Return the opening of a sentence: "Under the squared loss, for L = 4 and K = 10"."""
        depth = f"= {self.depths[0]}" if len(self.depths) == 1 else rf"\ge {self.depths[0]}"
        fewest = self.model.loss_function.least_classes
        classes = rf"\ge {fewest}" if self.classes == K else f"= {self._classes(digits)}"
        size = rf" with $r \ge {self.least_size}$" if self.least_size > 1 else ""
        clauses = [f"Under {_LOSS_NAMES.get(self.model.loss, self.model.loss)}"]
        if variants := self._variants(digits):
            clauses.append(f"with {_listed(variants)}")
        clauses.append(f"for $L {depth}$ and $K {classes}${size}")
        return ", ".join(clauses)

    def settings(self, digits: int) -> str:
        """Return the model problem's n and decays, in words."""
        p = self.model
        samples = f"= {p.n}" if p.is_balanced else with_relation(p.N / p.K, digits)
        settings = [f"$n {samples}$", rf"$\lambda_H {with_relation(p.feature_decay, digits)}$"]
        decays = set(p.weight_decays)
        if decays == {p.feature_decay}:
            equal = r"\bar{\lambda} = \lambda_H" if has_one_decay(p) else r"\lambda_H"
            settings[-1] = rf"${equal} = \lambda_W {with_relation(p.feature_decay, digits)}$"
        elif len(decays) == 1:
            settings.append(rf"$\lambda_W {with_relation(decays.pop(), digits)}$")
        else:
            mean = with_relation(geometric_mean(p.weight_decays), digits)
            settings.append(rf"$\lambda_W {mean}$ (the geometric mean of the layers' decays)")
        return _listed(settings)

    def decay_condition(self, digits: int) -> str | None:
        """Return the bounds on the mean decay, rounded inwards, if there are any."""
        digits = min(digits, _DIGITS_OF_A_CROSSING)
        least, greatest = self.decays
        lower = written(rounded(least, digits, ROUND_CEILING), digits)
        if greatest == math.inf:
            return rf"\bar{{\lambda}} \ge {lower}" if least else None
        upper = rf"\bar{{\lambda}} \le {written(rounded(greatest, digits, ROUND_FLOOR), digits)}"
        return rf"{lower} \le {upper}" if least else upper

    def values(self, p: DUFM, digits: Digits) -> dict[sp.Symbol, Number]:
        """Return the value of each symbol in a problem, which must lie in the range."""
        if _variant(p) != _variant(self.model):
            raise _outside(f"it is for {_described(self.model)}", _described(p))
        if p.L not in self.depths:
            relation = "=" if len(self.depths) == 1 else ">="
            raise _outside(f"it needs L {relation} {self.depths[0]}", f"L={p.L}")
        least, greatest = self.decays
        if not least <= p.mean_decay <= greatest:
            needed = f"it holds at mean decays from {least:.6g} to {greatest:.6g}"
            raise _outside(needed, f"{p.mean_decay:.6g}")

        feature_decay, samples = digits.number(as_typed(p.feature_decay)), digits.number(p.N) / p.K
        log_weight_decays = p.log_decay_product(digits) - digits.log(samples * feature_decay)
        sizes = {L: p.L, K: p.K, r: self._size(p.K)}
        return {symbol: digits.number(size) for symbol, size in sizes.items()} | {
            n: samples,
            lambda_H: feature_decay,
            lambda_W: digits.exp(log_weight_decays / p.L),
        }

    def _size(self, classes: int) -> int:
        """Return the r of the member that has so many classes. No member has fewer than its r."""
        sizes = range(self.least_size, max(classes, self.least_size) + 1)

        def classes_at(size: int) -> int:
            return int(self.classes.xreplace({r: sp.S(size), K: sp.S(classes)}))

        size = sizes.start + bisect_left(sizes, classes, key=classes_at)
        if classes_at(size) != classes:
            bound = f" with r >= {self.least_size}" if self.classes.has(r) else ""
            raise _outside(f"it needs K = {self.classes}{bound}", f"K={classes}")
        return size

    def _classes(self, digits: int) -> str:
        """Write K, as a binomial coefficient if that saves factors."""
        degree = sp.degree(self.classes, r)
        if degree > 2 and sp.expand(self.classes - sp.binomial(r, degree), func=True) == 0:
            return rf"\binom{{r}}{{{degree}}}"
        text = Printer(digits).flat(self.classes)
        return f"{{{text}}}" if self.classes.has(sp.Add) else text  # braces keep it on one line

    def _variants(self, digits: int) -> list[str]:
        p = self.model
        bias = rf"a bias of decay $\lambda_b {with_relation(p.bias_decay, digits)}$"
        words = {
            "activation": "linear layers",
            "bias": bias if p.bias_decay else "a free bias",
            "n": "the given class sizes (of mean $n$)",
            "nonnegative": r"$H_1 \ge 0$",
            "width": f"width {p.width}",
            "residual": "residual blocks",
        }
        return [text for name, text in words.items() if name in p.departures]


def has_one_decay(p: DUFM) -> bool:
    """Whether the mean decay is simply that of every matrix."""
    return p.n == 1 and set(p.weight_decays) == {p.feature_decay}


def _listed(items: list[str]) -> str:
    """Join words as a sentence does: "a, b and c"."""
    return " and ".join([", ".join(items[:-1]), items[-1]]) if len(items) > 1 else items[0]


def _variant(p: DUFM) -> object:
    """All that a problem is apart from its sizes and decays."""
    return p.departures, p.bias_decay, None if p.is_balanced else p.n, _own_decays(p)


def _own_decays(p: DUFM) -> tuple[float, ...]:
    """The layers' decays, if they differ and their mean does not stand for them."""
    return p.weight_decays if "residual" in p.departures and len(set(p.weight_decays)) > 1 else ()


def _described(p: DUFM) -> str:
    bias_decay = [f"bias_decay={p.bias_decay}"] if p.bias_decay else []
    decays = [f"weight_decay={shown(list(own))}"] if (own := _own_decays(p)) else []
    return ", ".join([*p.departures.values(), *bias_decay, *decays]) or "the default model"


def _outside(needed: str, found: str) -> InputError:
    return InputError(f"the problem is outside this display's range: {needed}, got {found}")
