"""The step of `Groups` on a CPU, compiled by numba.

It is the same step as on a GPU, to rounding, and saves work in two ways. A group is passed over if
its step would be lost in rounding. And nearly every group is *small*: none of its inputs reaches
the threshold, so act is a pure power on it, and all of its strengths take one pass together.
"""

from collections.abc import Callable
from functools import cache
from typing import TypeAlias

import numpy as np
from numba import njit
from numpy.typing import NDArray

Reals: TypeAlias = NDArray[np.floating]
Kernel: TypeAlias = Callable[[Reals, Reals, Reals, Reals, Reals, float], None]

UNMEASURED = -1.0  # in place of the peak of a group whose values are not yet known

# Sums may be reordered, which lets them use the processor's vectors.
_FAST_MATH = {"reassoc", "contract", "nsz", "nnan"}


@cache
def kernel_for(q: int) -> Kernel:
    """Compile the step for one whole power q, which then takes only a few multiplications.

    The kernel changes its first three arguments: the (groups, neurons) `weights`, each group's
    largest weight or zero in `peaks`, and the (strengths, groups) `values`.
    """
    slope_power, growth_power = q - 1, q - 2

    def move(
        weights: Reals,
        peaks: Reals,
        values: Reals,
        gains: Reals,
        strengths: Reals,
        threshold: float,
    ) -> None:
        real = weights.dtype.type
        zero, one, shift = real(0), real(1), real(1 - 1 / q)
        lost_in_rounding = np.finfo(weights.dtype).eps / 4
        levels, neurons = len(strengths), weights.shape[1]
        scales = (strengths / threshold).astype(weights.dtype)  # an input over t, for a weight of 1
        slope_factors = (scales**slope_power).astype(weights.dtype)
        value_factors = (scales**q * threshold / q).astype(weights.dtype)
        largest_scale = scales.max()
        change = np.zeros(neurons, weights.dtype)

        for group in range(len(weights)):
            peak = peaks[group]
            gain, gain_bound = zero, zero
            for level in range(levels):
                gain += gains[level, group] * slope_factors[level]
                gain_bound += abs(gains[level, group]) * slope_factors[level]
            # As act′(z) ≤ (z/t)^(q−1), no weight changes by more than this share of itself.
            growth = gain_bound * real(abs(peak) ** growth_power)
            if growth < lost_in_rounding and peak != UNMEASURED:
                continue

            if peak != UNMEASURED and peak * (one + growth) * largest_scale < one and growth < one:
                total = zero
                for neuron in range(neurons):
                    weight = weights[group, neuron]
                    weight += gain * real(max(weight, zero) ** slope_power)
                    weights[group, neuron] = weight
                    total += real(max(weight, zero) ** q)
                for level in range(levels):
                    values[level, group] = total * value_factors[level]
                # A step that shrinks the weights may change their order, but cannot raise the peak.
                peaks[group] = peak * (one + growth) if gain > zero else peak
                continue

            for level in range(levels):
                scale, gain = scales[level], gains[level, group]
                for neuron in range(neurons):
                    clipped = min(max(scale * weights[group, neuron], zero), one)
                    change[neuron] += gain * real(clipped**slope_power)
            peak = zero
            for neuron in range(neurons):
                weights[group, neuron] += change[neuron]
                change[neuron] = zero
                peak = max(peak, weights[group, neuron])
            peaks[group] = peak
            for level in range(levels):
                scale, total = scales[level], zero
                for neuron in range(neurons):
                    z = scale * weights[group, neuron]
                    clipped = min(max(z, zero), one)
                    total += (z - shift * clipped) * real(clipped**slope_power)
                values[level, group] = total * threshold

    compiled: Kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath=_FAST_MATH)(move)
    return compiled
