"""Solutions whose outputs are a sum of rank-one terms, each carried by one neuron a layer."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from collapsetheory.theory._arithmetic import FLOAT, Arithmetic, Number, precise
from collapsetheory.theory._fits import Fit, Softmax
from collapsetheory.theory._problem import DUFM
from collapsetheory.theory._solution import Solution, Spectrum

if TYPE_CHECKING:
    from collapsetheory.theory.symbolic import Formulas


class Term(NamedTuple):
    """Rank-one terms of the outputs that share one size z."""

    count: Number
    weight: Number  # of fit(z) in the objective
    gain: Number = 1  # the squared singular value of each, on class means, at z = 1
    size: Number = 1  # of their classes, over the mean class size

    def cost(self, L: Number) -> Number:
        """The x of the one-variable problem, over the mean decay."""
        return self.count * (self.gain * self.size) ** (1 / (L + 1)) / self.weight


class Form(NamedTuple):
    """An objective: `constant`, plus each term's one-variable problem times its weight."""

    fit: Fit
    terms: Sequence[Term]
    constant: Number = 0


class Separable(Solution):
    """A solution of this kind.

    Args:
        form: Gives the `Form` from an arithmetic and K.
        vectors: Gives the terms' unit left vectors as columns and right vectors as rows, in order.
    """

    def __init__(
        self,
        problem: DUFM,
        origin: str,
        citation: str,
        form: Callable[[Arithmetic, Number], Form],
        vectors: Callable[[], tuple[np.ndarray, np.ndarray]],
    ) -> None:
        self.problem, self.origin, self.citation = problem, origin, citation
        self.form, self._vectors = form, vectors
        self._fit, terms, self._constant = form(FLOAT, problem.K)
        self._terms = Term(*np.array(terms, dtype=float).T)
        self._indices = self._terms.cost(problem.L)
        best = self._fit.minimise(problem.L, self._indices * problem.mean_decay)
        self.scales, self._penalties = tuple(best.scale.tolist()), self._terms.weight * best.penalty
        self.fit = float(self._constant + self._terms.weight @ best.fit)
        self.penalty = math.fsum(self._penalties)

    @property
    def cost_index(self) -> float:
        return math.inf if self._constant else float(self._terms.weight @ self._indices)

    @cached_property
    def thresholds(self) -> tuple[float, ...]:
        return tuple((self._fit.critical(self.problem.L) / self._indices).tolist())

    @property
    def formulas(self) -> "Formulas":
        from collapsetheory.theory import symbolic

        return symbolic.of_form(self.problem, self.form)

    @property
    def widths(self) -> tuple[int, ...]:
        return (round(self._terms.count.sum()),) * self.problem.L

    def _precise_loss(self, mp: Any) -> Number:
        p, m = self.problem, precise(mp)
        fit, terms, constant = self.form(m, m.number(p.K))
        decay, depth = p.mean_decay_in(m), m.number(p.L)
        if isinstance(fit, Softmax):
            fit = Softmax(int(fit.near), fit.far)
        return constant + sum(
            t.weight * fit.minimise_precisely(mp, p.L, t.cost(depth) * decay) for t in terms
        )

    def _gains(self) -> np.ndarray:
        """The weight of each term's neuron (columns) in M1, W1, ..., WL (rows)."""
        p = self.problem
        decays = np.outer(p.decays[: p.L + 1], np.ones(len(self.scales)))
        decays[0] *= self._terms.size * p.N / p.K
        return np.sqrt(2 * self._penalties / (p.L + 1) / self._terms.count / decays)

    def _spectra(self, before: bool) -> tuple[Spectrum, ...]:
        layers = np.cumprod(self._gains()[:-1], axis=0)
        return tuple(Spectrum.of(zip(x, self._terms.count, strict=True)) for x in layers)

    def _collapsed_weights(self) -> list[np.ndarray]:
        left, right = self._vectors()
        first, *hidden, last = np.repeat(self._gains(), self._terms.count.astype(int), axis=1)
        weights = [first[:, None] * right, *map(np.diag, hidden), left * last]
        return [*weights, self._bias()] if self.problem.bias else weights

    def _bias(self) -> np.ndarray:
        return np.zeros(self.problem.K)
