"""The one-variable problem of residual blocks that each multiply their input by 1 + w_l.

With G = Π (1 + w_l), the first and last factors need only make outputs of size z/G. That leaves

    minimise over z, w_l >= 0:   fit(z) + outer z/G + (inner/2) Σ ρ_l w_l²,

where ρ_l is a block's decay over the first block's. At a fixed z this is convex in the
log(1 + w_l), and least where ρ_l w_l (1 + w_l) = outer z/(inner G) in every block. So the first
block's w gives all the others, and z.

The objective falls with z exactly where the `drive`, G times minus the fit's slope over `outer`, is
above 1. Both factors are log-concave in z, so the drive has one peak. The only minimum besides
z = 0 is therefore where it falls through 1.

To see that G is log-concave, let t = log w(1 + w) and s = d log G/dt = Σ w_l/(1 + 2 w_l). Then
d log G/dz = s/((1 + s) z), and that falls with t since ds/dt <= s.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from collapsetheory.theory.arithmetic import FLOAT, Arithmetic, Digits, Number, as_typed
from collapsetheory.theory.reduction._fit import Minimum, ScaleFit
from collapsetheory.theory.reduction._softmax_fit import SoftmaxFit
from collapsetheory.theory.reduction._spectra import Pairs

_LEAST_W, _MOST_W = 1e-300, 1e150  # no decays that a problem allows take w outside these
_BISECTIONS = 64  # bring the logarithm of that range down to the last bit of w
_ABOVE_ROUNDING = 1 + 1e-14  # a smaller ratio of two drives may be only rounding


@dataclass(frozen=True)
class Shortcuts:
    """The problem above, in any arithmetic. The methods that search are for floats.

    Attributes:
        fit: The fit of outputs of size z.
        outer: What H1 and the classifier pay for outputs of size 1, if all blocks are zero.
        inner: The first block's decay times its rank.
        ratios: Each value of ρ, with the number of blocks that have it.

    Examples:
        >>> from collapsetheory.theory.reduction import SquaredFit
        >>> seven = Shortcuts(SquaredFit(), outer=0.04, inner=0.04, ratios=[(1, 7)])
        >>> seven.minimum().loss.round(5)
        array([0.01665])
    """

    fit: ScaleFit
    outer: Number
    inner: Number
    ratios: Pairs

    def gains(self, arithmetic: Arithmetic, w: Number) -> list[Number]:
        """Return w_l for each of the `ratios`."""
        return [
            w if ratio == 1 else gain_at(arithmetic, w * (1 + w) / ratio)
            for ratio, _ in self.ratios
        ]

    def growth(self, arithmetic: Arithmetic, w: Number) -> Number:
        """Return G."""
        blocks = zip(self.gains(arithmetic, w), self.ratios, strict=True)
        return arithmetic.exp(sum(count * arithmetic.log1p(gain) for gain, (_, count) in blocks))

    def size(self, arithmetic: Arithmetic, w: Number) -> Number:
        """Return the z that these gains make most cheaply."""
        return self.inner / self.outer * w * (1 + w) * self.growth(arithmetic, w)

    def block_penalty(self, arithmetic: Arithmetic, w: Number) -> Number:
        """Return the decay terms of the blocks."""
        blocks = zip(self.gains(arithmetic, w), self.ratios, strict=True)
        return self.inner * sum(count * ratio * gain**2 for gain, (ratio, count) in blocks) / 2

    def penalty(self, arithmetic: Arithmetic, w: Number) -> Number:
        """Return all the decay terms."""
        return self.inner * w * (1 + w) + self.block_penalty(arithmetic, w)

    def objective(self, arithmetic: Arithmetic, w: Number) -> Number:
        """Return the loss."""
        return self.fit.value(arithmetic, self.size(arithmetic, w)) + self.penalty(arithmetic, w)

    def drive(self, arithmetic: Arithmetic, w: Number) -> Number:
        """Return the factor by which all decays would have to grow to make w stationary."""
        pull = self.fit.pull(arithmetic, self.size(arithmetic, w))
        return pull * self.growth(arithmetic, w) / self.outer

    def break_even(self, arithmetic: Arithmetic, w: Number) -> Number:
        """Return the factor by which all decays would have to grow for w to tie with zero."""
        fitted = self.fit.value(arithmetic, self.size(arithmetic, w))
        saved = self.fit.value(arithmetic, arithmetic.number(0)) - fitted
        return saved / self.penalty(arithmetic, w)

    def minimum(self) -> Minimum:
        """Return the global minimum. Its scale is w, which is 0 only for the zero network."""
        w = self._stationary_gain()
        # The fit comes from the price, as 1 - z has no digits left under a tiny decay.
        shallow = self.fit.minimise(1, np.array([self.outer / self.growth(FLOAT, w)]))
        penalty = shallow.penalty + float(self.block_penalty(FLOAT, w))
        found = Minimum(np.array([w]), shallow.fit, penalty)
        at_zero = float(self.fit.value(FLOAT, 0))
        if w > 0 and (found.loss.item() < at_zero or float(self.drive(FLOAT, 0)) > 1):
            return found
        return Minimum(np.zeros(1), np.array([at_zero]), np.zeros(1))

    def minimise_precisely(self, digits: Digits) -> Number:
        """Return the least loss to many digits, by polishing the minimum that floats find."""

        def excess_pull(w: Number) -> Number:
            return self.fit.pull(digits, self.size(digits, w)) - self.outer / self.growth(digits, w)

        gains = [digits.number(0)]
        if start := self._in_floats()._stationary_gain():
            gains.append(_polished(digits, excess_pull, start))
        return digits.least(
            self.fit.minimise_precisely(digits, 1, self.outer / self.growth(digits, w))
            + self.block_penalty(digits, w)
            for w in gains
        )

    def unit_penalty(self, arithmetic: Arithmetic) -> Number:
        """Return the least penalty of outputs of size 1, in floats or to many digits."""
        rough = self._in_floats()
        start = _last_gain(lambda w: rough.size(FLOAT, w) < 1)
        w = _polished(arithmetic, lambda w: self.size(arithmetic, w) - 1, start)
        return self.penalty(arithmetic, w)

    def critical_factor(self, arithmetic: Arithmetic) -> Number:
        """Return the supremum of `break_even`, in floats or to many digits.

        That is the drive's mean over the penalty paid so far. It rises until the drive falls to it.
        """
        rough = self._in_floats()
        start = _last_gain(
            lambda w: rough.drive(FLOAT, w) > rough.break_even(FLOAT, w) > 0, rough._peak()
        )
        if not rough.drive(FLOAT, start) > float(rough.drive(FLOAT, 0)) * _ABOVE_ROUNDING:
            return self.drive(arithmetic, arithmetic.number(0))  # w falls to 0 without a jump
        w = _polished(
            arithmetic,
            lambda w: self.drive(arithmetic, w) / self.break_even(arithmetic, w) - 1,
            start,
        )
        # Near w = 0 `break_even` loses digits to cancellation, and near z = 1 the drive does.
        is_small = 2 * rough.size(FLOAT, start) < 1
        return self.drive(arithmetic, w) if is_small else self.break_even(arithmetic, w)

    def _stationary_gain(self) -> float:
        """The w at which the drive falls through 1, or 0 if it is never above 1."""
        peak = self._peak()
        if not float(self.drive(FLOAT, peak)) > _ABOVE_ROUNDING:
            return 0.0
        return _last_gain(lambda w: self.drive(FLOAT, w) > 1, peak)

    def _peak(self) -> float:
        """The w at which the drive is largest."""

        def rises(w: float) -> object:
            blocks = zip(self.gains(FLOAT, w), self.ratios, strict=True)
            # The slope of log G against log w(1 + w). That of log z is larger by 1.
            slope = sum(count * gain / (1 + 2 * gain) for gain, (_, count) in blocks)
            size = self.size(FLOAT, w)
            lost = self.fit.curvature(FLOAT, size) * size * (1 + slope)
            return self.fit.pull(FLOAT, size) * slope > lost

        return _last_gain(rises)

    def _in_floats(self) -> "Shortcuts":
        ratios = [(float(ratio), float(count)) for ratio, count in self.ratios]
        fit = self.fit
        if isinstance(fit, SoftmaxFit):
            fit = SoftmaxFit(float(fit.near))
        return Shortcuts(fit, float(self.outer), float(self.inner), ratios)


def decay_ratios(weight_decays: Sequence[float]) -> list[tuple[Fraction, int]]:
    """Return the exact `ratios` of the decays of W1 to WL, in the order in which they first come.

    Examples:
        >>> decay_ratios([0.1, 0.3, 0.1, 0.5])
        [(Fraction(1, 1), 2), (Fraction(3, 1), 1)]
    """
    first = as_typed(weight_decays[0])
    counts = Counter(weight_decays[:-1])
    return [(as_typed(decay) / first, count) for decay, count in counts.items()]


def gain_at(arithmetic: Arithmetic, product: Number) -> Number:
    """Return the w >= 0 for which w (1 + w) is the given product, accurately for small ones too."""
    gain: Number = 2 * product / (1 + arithmetic.sqrt(1 + 4 * product))
    return gain


def _last_gain(holds: Callable[[float], object], low: float = _LEAST_W) -> float:
    """Bisect for the w up to which a condition holds. Where G overflows, it must not hold."""
    high = _MOST_W
    with np.errstate(all="ignore"):
        for _ in range(_BISECTIONS):
            middle = math.sqrt(low) * math.sqrt(high)
            low, high = (middle, high) if holds(middle) else (low, middle)
    return low


def _polished(arithmetic: Arithmetic, function: Callable[[Number], Number], w: float) -> Number:
    """Give a zero that floats have found all the digits of the arithmetic."""
    if not isinstance(arithmetic, Digits):
        return w
    start = arithmetic.number(w)
    zero: Number = start * arithmetic.zero_near(lambda ratio: function(ratio * start), 1)
    return zero
