"""The error rates of the lottery, in closed form. Multiply by mu for the total test error."""

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory.multiview._setting import Setting


def lottery_rate(members: int = 1, setting: Setting | None = None) -> float:
    """Return the single-view error of J members that each learn one view a class, by a fair coin.

    The only strong view of a sample is missed by all with probability 2^−J, which is the rate in
    the limit. Self-distillation is J = 2. An error also needs a learned foreign feature in the
    sample, so with a `setting`, p = s/k and a = 2^(1−J), the rate is

        2^−J (1 − (a (1 − p) + (1 − a)(1 − p)²)^(k−1)).

    Examples:
        >>> lottery_rate(2), round(lottery_rate(1, Setting(classes=20, foreign=4)), 4)
        (0.25, 0.4928)
    """
    missed = 0.5 ** whole("members", members)
    if setting is None:
        return missed
    absent, one_view = 1 - setting.foreign / setting.classes, 2 * missed
    silent = one_view * absent + (1 - one_view) * absent**2
    return missed * (1 - silent ** (setting.classes - 1))


def implied_rate(learned: ArrayLike, setting: Setting) -> np.ndarray:
    """Return the single-view error implied by a (..., classes, 2) table of learned views.

    A sample is wrong if its strong view was not learned and it holds a learned foreign feature. If
    it holds none, its faded view decides; if that was not learned either, the answer is a guess.

    Examples:
        >>> implied_rate([[True, False], [True, True]], Setting(classes=2, foreign=1)).item()
        0.1875
    """
    learned, k = np.asarray(learned, dtype=bool), setting.classes
    if learned.shape[-2:] != (k, 2):
        raise InputError(f"learned must have the shape (..., {k}, 2), got {learned.shape}")
    own = learned.sum(-1)
    silent = (1 - setting.foreign / k) ** (own.sum(-1, keepdims=True) - own)
    wrong = 1 - silent * np.where(own > 0, 1, 1 / k)
    return ((2 - own) / 2 * wrong).mean(-1)
