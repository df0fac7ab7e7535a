"""The error rates of the lottery, in closed form. Multiply by mu for the total test error."""

from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory.multiview._setting import VIEWS, Setting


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
    view_is_missed = 0.5 ** whole("members", members)
    if setting is None:
        return view_is_missed
    feature_is_absent = 1 - setting.foreign / setting.classes
    class_has_one_view = VIEWS * view_is_missed
    rival_is_silent = (
        class_has_one_view * feature_is_absent + (1 - class_has_one_view) * feature_is_absent**2
    )
    return view_is_missed * (1 - rival_is_silent ** (setting.classes - 1))


def implied_rate(
    learned: Annotated[ArrayLike, "...", "class", "view"], setting: Setting
) -> Annotated[FloatArray, "..."]:
    """Return the single-view error implied by a (..., classes, 2) table of learned views.

    A sample is wrong if its strong view was not learned and it holds a learned foreign feature. If
    it holds none, its faded view decides; if that was not learned either, the answer is a guess.
    With p = s/k, v_i views learned of class i and V of all classes, that is the mean over i of

        (1 − v_i/2) (1 − g_i (1 − p)^(V − v_i)),    g_i = 1 if v_i > 0, and else 1/k.

    Examples:
        >>> implied_rate([[True, False], [True, True]], Setting(classes=2, foreign=1)).item()
        0.1875
    """
    table = np.asarray(learned, dtype=bool)
    if table.shape[-2:] != (setting.classes, VIEWS):
        raise InputError(
            f"learned must have the shape (..., {setting.classes}, {VIEWS}), got {table.shape}"
        )
    own_views = np.count_nonzero(table, axis=-1)
    foreign_views = own_views.sum(-1, keepdims=True) - own_views
    strong_view_is_missed = (VIEWS - own_views) / VIEWS
    rivals_are_silent = (1 - setting.foreign / setting.classes) ** foreign_views
    right_in_silence = np.where(own_views > 0, 1, 1 / setting.classes)
    rate: FloatArray = (strong_view_is_missed * (1 - rivals_are_silent * right_in_silence)).mean(-1)
    return rate
