"""The collapsed solution of the residual model, and a bound on all its networks."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.errors import InputError
from collapsetheory.theory._citations import DERIVED_HERE
from collapsetheory.theory.arithmetic import FLOAT, Arithmetic, Digits, Number, as_typed
from collapsetheory.theory.blocks import Grid
from collapsetheory.theory.model import DUFM, Solution, Spectrum
from collapsetheory.theory.model._weights import Weights
from collapsetheory.theory.reduction import Pairs, Shortcuts, decay_ratios

if TYPE_CHECKING:
    from collapsetheory.theory.formulas import Formulas

__all__ = ["ResidualCollapse", "least_residual_loss"]

# No activation among these lengthens its input, and the other two only rule networks out.
_BOUNDED = ("residual", "loss", "activation", "negative_slope", "nonnegative", "width")
_ROUNDED_DOWN = 1 - 1e-12  # by more than the error of G, whose logarithm can reach 500


class ResidualCollapse(Solution):
    r"""H1 = a I and W_l = w_l I, under the best classifier. `ct.dnc` returns it.

    With one weight decay and $\mu = \sqrt{n\lambda_H\lambda_W}$, all blocks have the same w, and
    the squared loss is

    $$\min_{w \ge 0}\ \frac12\Big(1 - \frac{\lambda_W}{\mu}w(1+w)^L\Big)^2
        + K\lambda_W w\Big(1 + \frac{L+1}{2}w\Big).$$

    Its `scale` is the first block's w. Its `cost_index` is the least penalty of outputs of size 1,
    over $(L+1)\bar\lambda/2$, as in the plain model. That and the `threshold` depend on the ratios
    of the decays, so they hold as all decays change in proportion.

    Examples:
        >>> s = ResidualCollapse(DUFM(L=8, K=10, weight_decay=0.004, residual=True))
        >>> round(s.loss, 5), round(s.scale, 4)
        (0.01665, 0.2122)
    """

    def __init__(self, problem: DUFM) -> None:
        if "residual" not in problem.departures:
            raise InputError("this solution needs residual=True and L >= 2; use ct.dnc(p)")
        problem.require("DNC", "residual", "loss", "nonnegative", "width")
        problem.require_width("DNC", problem.K)
        self.problem = problem
        self.origin = f"residual DNC({problem.K})"
        self.citation = DERIVED_HERE
        best = self.reduced(FLOAT).minimum()
        self.scales = (best.scale.item(),)
        self.fit = best.fit.item()
        self.penalty = best.penalty.item()

    def reduced(self, arithmetic: Arithmetic) -> Shortcuts:
        """Return its one-variable problem."""
        p = self.problem
        index = p.loss_function.dnc_index(arithmetic, arithmetic.number(1), p.K)
        return _shortcuts(arithmetic, p, index, rank=p.K)

    @cached_property
    def cost_index(self) -> float:
        p = self.problem
        return 2 * float(self.reduced(FLOAT).unit_penalty(FLOAT)) / ((p.L + 1) * p.mean_decay)

    @cached_property
    def thresholds(self) -> tuple[float, ...]:
        return (self.problem.mean_decay * float(self.reduced(FLOAT).critical_factor(FLOAT)),)

    @property
    def formulas(self) -> "Formulas":
        """They are in w. Weight decays that differ between the layers stand as numbers."""
        from collapsetheory.theory import formulas  # loads sympy

        p, exact = self.problem, formulas.EXACT
        decays = [exact.number(as_typed(decay)) for decay in p.weight_decays]
        depth, ratios = exact.number(p.L), _ratios(exact, p)
        product = formulas.n * formulas.lambda_H * math.prod(decays)
        if len(set(decays)) == 1:
            decays, depth = [formulas.lambda_W], formulas.L
            ratios, product = [(1, depth - 1)], formulas.decay_product(depth)
        index = p.loss_function.dnc_index(exact, exact.number(1), formulas.K)
        outer = index * exact.sqrt(formulas.n * formulas.lambda_H * decays[-1])
        fit = p.loss_function.scale_fit(formulas.K)
        reduced = Shortcuts(fit, outer, formulas.K * decays[0], ratios)
        return formulas.under_shortcuts(reduced, depth, product ** (1 / (depth + 1))).about(self)

    @property
    def widths(self) -> tuple[int, ...]:
        return (self.problem.K,) * self.problem.L

    @cached_property
    def spectra(self) -> tuple[Spectrum, ...]:
        return self._multiples_of_the_identity(self._lengths)

    @cached_property
    def preactivation_spectra(self) -> tuple[Spectrum, ...]:
        """After M1, those of W_l M_l, which the ReLU reads before the shortcut is added."""
        branches = self._gains * self._lengths[:-1]
        return self._multiples_of_the_identity(np.append(self._lengths[0], branches))

    def _precise_loss(self, digits: Digits) -> Number:
        return self.reduced(digits).minimise_precisely(digits)

    def _collapsed_weights(self) -> Weights:
        p, identity = self.problem, np.eye(self.problem.K)
        direction = identity - 1 / p.K if p.loss_function.ignores_common_shift else identity
        length = math.sqrt(self._outer_penalty / p.weight_decays[-1]) / np.linalg.norm(direction)
        blocks = [gain * identity for gain in self._gains]
        return [self._lengths[0] * identity, *blocks, length * direction]

    @property
    def _outer_penalty(self) -> float:
        """What H1 and the classifier pay together, in equal halves."""
        return self.problem.K * self.problem.weight_decays[0] * self.scale * (1 + self.scale)

    @cached_property
    def _gains(self) -> Annotated[FloatArray, "block"]:
        decays = self.problem.weight_decays[:-1]
        gains = self.reduced(FLOAT).gains(FLOAT, self.scale)
        by_decay = dict(zip(dict.fromkeys(decays), gains, strict=True))
        return np.array([by_decay[decay] for decay in decays])

    @cached_property
    def _lengths(self) -> Annotated[FloatArray, "layer"]:
        """The length of each class mean, in each layer."""
        first = math.sqrt(self._outer_penalty / (self.problem.N * self.problem.feature_decay))
        return np.cumprod([first, *(1 + self._gains)])

    def _multiples_of_the_identity(self, values: FloatArray) -> tuple[Spectrum, ...]:
        return tuple(Spectrum.of([(value, self.problem.K)]) for value in values)


def least_residual_loss(p: DUFM) -> float:
    """Return a value that no residual network goes below. `ct.lower_bound` returns it.

    A block multiplies the features' Frobenius norm by at most 1 + ‖W_l‖, and the classifier on the
    last features is a model with L = 1. That is the collapsed solution's problem, with blocks of
    rank 1 in place of K.

    Examples:
        >>> round(least_residual_loss(DUFM(L=8, K=10, weight_decay=0.004, residual=True)), 5)
        0.00579
    """
    p.require("the lower bound", *_BOUNDED)
    shallow = Grid.of(p.cell()._replace(L=1))
    index = p.loss_function.bound.least_linear_index(shallow).item()
    best = _shortcuts(FLOAT, p, index, rank=1).minimum()
    return best.loss.item() * _ROUNDED_DOWN


def _shortcuts(arithmetic: Arithmetic, p: DUFM, shallow_index: Number, rank: int) -> Shortcuts:
    first, last, of_features = (
        arithmetic.number(as_typed(decay))
        for decay in (p.weight_decays[0], p.weight_decays[-1], p.feature_decay)
    )
    return Shortcuts(
        fit=p.loss_function.scale_fit(p.K),
        outer=shallow_index * arithmetic.sqrt(p.N // p.K * of_features * last),
        inner=rank * first,
        ratios=_ratios(arithmetic, p),
    )


def _ratios(arithmetic: Arithmetic, p: DUFM) -> Pairs:
    return [(arithmetic.number(ratio), count) for ratio, count in decay_ratios(p.weight_decays)]
