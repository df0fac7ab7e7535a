"""The step of `Groups` on a CPU, compiled by numba.

It is the same step as on a GPU, to rounding, and saves work in two ways. A group is passed over if
its step would be lost in rounding. And nearly every group is *small*: none of its inputs reaches
the threshold, so act is a pure power on it, and all of its strengths take one pass together.

Both are judged by a group's *peak*, which is at least zero and at least its largest weight. A
strength's *scale* is c / t, so a weight w reaches the threshold where scale × w is 1.

Numbers are cast to `real`, the weights' type, since numba would otherwise go on in float64.
"""

from collections.abc import Callable
from functools import cache
from typing import ParamSpec, TypeAlias, TypeVar

import numpy as np
from numba import njit
from numpy.typing import NDArray

Real: TypeAlias = np.floating
Reals: TypeAlias = NDArray[Real]
Kernel: TypeAlias = Callable[[Reals, Reals, Reals, Reals, Reals, float], None]
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

UNMEASURED = -1.0  # in place of the peak of a group whose values are not yet known

# A change of under this many epsilons of a number is under half the gap to either neighbour.
_LOST_IN_ROUNDING = 0.25

# Sums may be reordered, which lets them use the processor's vectors.
_FAST_MATH = {"reassoc", "contract", "nsz", "nnan"}


@cache
def kernel_for(q: int) -> Kernel:
    """Compile the step for one whole power q, which then takes only a few multiplications.

    The kernel changes its first three arguments: the (groups, neurons) `weights`, the (groups,)
    `peaks` and the (strengths, groups) `values`. `gains` has the shape of `values`.
    """

    def move(
        weights: Reals,
        peaks: Reals,
        values: Reals,
        gains: Reals,
        strengths: Reals,
        threshold: float,
    ) -> None:
        real = weights.dtype.type
        least_growth = _LOST_IN_ROUNDING * np.finfo(weights.dtype).eps
        scales = (strengths / threshold).astype(weights.dtype)
        largest_scale = scales.max()
        # Below the threshold, act′(c w) and act(c w) are these times w^(q−1) and w^q.
        slope_factors = (scales ** (q - 1)).astype(weights.dtype)
        value_factors = (scales**q * threshold / q).astype(weights.dtype)
        changes = np.zeros(weights.shape[1], weights.dtype)

        for group in range(len(weights)):
            peak = peaks[group]
            is_measured = peak != UNMEASURED
            gain, gain_bound = _joint_gain(gains, group, slope_factors)
            # As act′(z) ≤ (z/t)^(q−1), no weight changes by more than this share of itself.
            growth = gain_bound * real(abs(peak) ** (q - 2))
            if is_measured and growth < least_growth:
                continue

            grown_peak = peak * (real(1) + growth)
            # A peak that doubled would be a loose bound, so such a group is measured again.
            if is_measured and grown_peak * largest_scale < 1 and growth < 1:
                sum_of_powers = _move_small(weights, group, gain, q)
                for strength in range(len(scales)):
                    values[strength, group] = sum_of_powers * value_factors[strength]
                # A step that shrinks the weights may change their order, but cannot raise the peak.
                peaks[group] = grown_peak if gain > 0 else peak
            else:
                peaks[group] = _move_any(weights, group, gains, scales, q, changes)
                for strength in range(len(scales)):
                    value_over_t = _value_over_threshold(weights, group, scales[strength], q)
                    values[strength, group] = value_over_t * threshold

    compiled: Kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath=_FAST_MATH)(move)
    return compiled


def _inlined(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make a function part of a kernel, whose options and constant q it then shares."""
    inlined: Callable[Arguments, Result] = njit(inline="always")(function)
    return inlined


@_inlined
def _joint_gain(gains: Reals, group: int, slope_factors: Reals) -> tuple[Real, Real]:
    """Return the g by which a small group's step is g w^(q−1), and g if no terms cancelled."""
    real = gains.dtype.type
    gain, gain_bound = real(0), real(0)
    for strength in range(len(slope_factors)):
        gain += gains[strength, group] * slope_factors[strength]
        gain_bound += abs(gains[strength, group]) * slope_factors[strength]
    return gain, gain_bound


@_inlined
def _move_small(weights: Reals, group: int, gain: Real, q: int) -> Real:
    """Take a small group's step. Return the sum of w^q over its positive weights."""
    real = weights.dtype.type
    zero = real(0)
    sum_of_powers = zero
    for neuron in range(weights.shape[1]):
        weight = weights[group, neuron]
        weight += gain * real(max(weight, zero) ** (q - 1))
        weights[group, neuron] = weight
        sum_of_powers += real(max(weight, zero) ** q)
    return sum_of_powers


@_inlined
def _move_any(
    weights: Reals, group: int, gains: Reals, scales: Reals, q: int, changes: Reals
) -> Real:
    """Take any group's step, and return its exact peak. `changes` comes and is left as zeros."""
    real = weights.dtype.type
    zero, one = real(0), real(1)
    for strength in range(len(scales)):
        scale, gain = scales[strength], gains[strength, group]
        for neuron in range(weights.shape[1]):
            clipped = min(max(scale * weights[group, neuron], zero), one)
            changes[neuron] += gain * real(clipped ** (q - 1))
    peak = zero
    for neuron in range(weights.shape[1]):
        weights[group, neuron] += changes[neuron]
        changes[neuron] = zero
        peak = max(peak, weights[group, neuron])
    return peak


@_inlined
def _value_over_threshold(weights: Reals, group: int, scale: Real, q: int) -> Real:
    """Return any group's value at one strength, over t, by the formula of `value_and_slope`."""
    real = weights.dtype.type
    zero, one, shift = real(0), real(1), real(1 - 1 / q)
    total = zero
    for neuron in range(weights.shape[1]):
        z = scale * weights[group, neuron]
        clipped = min(max(z, zero), one)
        total += (z - shift * clipped) * real(clipped ** (q - 1))
    return total
