"""The residual model's collapsed solution as a subject."""

from dataclasses import dataclass

import sympy as sp

from collapsetheory._core.errors import InputError
from collapsetheory.theory.arithmetic import Number, as_typed
from collapsetheory.theory.formulas import EXACT, K, L, lambda_H, lambda_W, n, w
from collapsetheory.theory.reduction import Shortcuts, decay_ratios, gain_at
from collapsetheory.writing.displays._display import Section
from collapsetheory.writing.displays._symbols import F, m, mean_decay, mu, threshold
from collapsetheory.writing.displays._values import Part
from collapsetheory.writing.displays.subjects._subject import MEAN_DECAY_PART, Subject
from collapsetheory.writing.typesetting import Entry, Extremum, InOrder, Numbers, Total

size, penalty, growth, gain = map(sp.Function, "zPGv")
x, ratio = sp.symbols("x c")
first_decay, last_decay = sp.symbols("lambda_1 lambda_L")


@dataclass(frozen=True)
class Residual(Subject):
    """Its blocks are multiples of the identity. The first is w I."""

    def sections(self) -> list[Section]:
        fit = self.range.model.loss_function.scale_fit(K)
        fitted = fit.value(EXACT, size(w))
        loss = Extremum(
            "min", sp.Ge(w, 0, evaluate=False), InOrder(fitted, penalty(w)), self._least
        )
        saved = InOrder(fit.value(EXACT, sp.S.Zero), -fitted)
        tie = Extremum("sup", w > 0, mean_decay * saved / penalty(w), self._tying_decay)
        zero_wins = (
            r"As all decays grow in proportion, $F$ is below the loss with zero weights for "
            r"$\bar{\lambda} < \bar{\lambda}_{*}$, and equal to it from there on, where"
        )
        blocks = self._like_blocks() if self._has_one_weight_decay else self._unlike_blocks()
        return [
            Section(self.opening("has the loss"), [Part(F, loss)]),
            *blocks,
            Section(zero_wins, [Part(threshold, tie), MEAN_DECAY_PART]),
        ]

    def expansion(self) -> list[Section]:
        raise InputError("small_decay does not cover the residual model; use ct.latex(solution)")

    def stated(self) -> list[sp.Symbol]:
        return [threshold, mean_decay, F]

    def _like_blocks(self) -> list[Section]:
        parts = [
            Part(size(w), lambda_W * w * InOrder(1, w) ** L / mu),
            Part(penalty(w), K * lambda_W * w * InOrder(1, (L + 1) * w / 2)),
            Part(mu, self._outer_decay(lambda_W)),
        ]
        return [Section("where every block is $W_l = wI$, and", parts)]

    def _unlike_blocks(self) -> list[Section]:
        decays = self.range.model.weight_decays
        ratios, counts = zip(*decay_ratios(decays), strict=True)
        product = w * InOrder(1, w)
        own = gain(product / Entry(ratio))
        of_blocks = Total(Entry(m) * Entry(ratio) * own**2) / 2
        parts = [
            Part(size(w), first_decay * product * growth(w) / mu),
            Part(penalty(w), K * first_decay * InOrder(product, of_blocks)),
            Part(growth(w), sp.exp(Total(Entry(m) * sp.log(InOrder(1, own))))),
            Part(gain(x), gain_at(EXACT, x)),
            Part(mu, self._outer_decay(last_decay)),
        ]
        given = [
            Part(first_decay, sp.S(as_typed(decays[0]))),
            Part(last_decay, sp.S(as_typed(decays[-1]))),
            Part(ratio, sp.Tuple(*ratios)),
            Part(m, sp.Tuple(*counts)),
        ]
        return [
            Section("where the first block is $W_1 = wI$, and", parts),
            Section(r"Of the blocks, $m_i$ have the decay $c_i\lambda_1$, with", given),
        ]

    @property
    def _has_one_weight_decay(self) -> bool:
        return len(set(self.range.model.weight_decays)) == 1

    def _outer_decay(self, of_classifier: sp.Expr) -> sp.Expr:
        """What H1 and the classifier pay for each class, at outputs of size 1 and zero blocks."""
        is_centred = self.range.model.loss_function.ignores_common_shift
        rank_share = (K - 1) / K if is_centred else sp.S.One
        return sp.sqrt(rank_share * n * lambda_H * of_classifier, evaluate=False)

    def _reduced(self, numbers: Numbers) -> Shortcuts:
        p = self.range.model
        first = lambda_W if self._has_one_weight_decay else first_decay
        ratios = decay_ratios(p.weight_decays)
        return Shortcuts(
            fit=p.loss_function.scale_fit(p.K),
            outer=numbers.of(K * mu),
            inner=numbers.of(K * first),
            ratios=[(numbers.digits.number(value), count) for value, count in ratios],
        )

    def _least(self, numbers: Numbers) -> Number:
        return self._reduced(numbers).minimise_precisely(numbers.digits)

    def _tying_decay(self, numbers: Numbers) -> Number:
        return numbers.of(mean_decay) * self._reduced(numbers).critical_factor(numbers.digits)
