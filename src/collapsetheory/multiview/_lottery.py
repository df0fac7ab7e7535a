"""The error rates of the lottery, in closed form. Multiply by mu for the total test error."""

import math
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.checks import instance, whole
from collapsetheory._core.errors import InputError
from collapsetheory.multiview._setting import Setting


def lottery_rate(
    members: int = 1, setting: Setting | None = None, *, views: int | None = None
) -> float:
    """Return the single-view error of J members that each learn a random one of V views.

    All miss a sample's only strong view with probability (1 − 1/V)^J, which is the rate in the
    limit. Self-distillation is J = 2. An error also needs a learned foreign feature in the sample.
    A rival class shows j of its views with a binomial probability, and all members miss those with
    probability (1 − j/V)^J. So with a `setting`, and p = s/k, the rate is

        (1 − 1/V)^J (1 − G^(k−1)),    G = Σ_j C(V, j) p^j (1 − p)^(V−j) (1 − j/V)^J.

    Args:
        members: J.
        setting: Gives V, k and s. Without it, the rate is that in the limit.
        views: V for the rate in the limit. The default is 2.

    Examples:
        >>> lottery_rate(2), lottery_rate(2, views=4)
        (0.25, 0.5625)
        >>> round(lottery_rate(1, Setting(classes=20, foreign=4)), 4)
        0.4928
    """
    J = whole("members", members)
    if setting is None:
        return (1 - 1 / whole("views", Setting.views if views is None else views)) ** J
    instance("setting", setting, Setting)
    if views is not None:
        raise InputError("pass a setting, which has its own views, or views, but not both")
    V, p = setting.views, setting.foreign / setting.classes
    rival_is_silent = sum(
        math.comb(V, j) * p**j * (1 - p) ** (V - j) * (1 - j / V) ** J for j in range(V + 1)
    )
    return (1 - 1 / V) ** J * max(1 - rival_is_silent ** (setting.classes - 1), 0)


def implied_rate(
    learned: Annotated[ArrayLike, "...", "class", "view"], setting: Setting
) -> Annotated[FloatArray, "..."]:
    """Return the single-view error implied by a (..., classes, views) table of learned views.

    A sample is wrong if its strong view was not learned and it holds a learned foreign feature. If
    it holds none, its faded views decide; if none of them was learned, the answer is a guess.
    With p = s/k, v_i views learned of class i and U of all classes, that is the mean over i of

        (1 − v_i/V) (1 − g_i (1 − p)^(U − v_i)),    g_i = 1 if v_i > 0, and else 1/k.

    Examples:
        >>> implied_rate([[True, False], [True, True]], Setting(classes=2, foreign=1)).item()
        0.1875
    """
    table = np.asarray(learned, dtype=bool)
    if table.shape[-2:] != (setting.classes, setting.views):
        raise InputError(
            f"learned must have the shape (..., {setting.classes}, {setting.views}), "
            f"got {table.shape}"
        )
    own_views = np.count_nonzero(table, axis=-1)
    foreign_views = own_views.sum(-1, keepdims=True) - own_views
    strong_view_is_missed = (setting.views - own_views) / setting.views
    rivals_are_silent = (1 - setting.foreign / setting.classes) ** foreign_views
    right_in_silence = np.where(own_views > 0, 1, 1 / setting.classes)
    rate: FloatArray = (strong_view_is_missed * (1 - rivals_are_silent * right_in_silence)).mean(-1)
    return rate
