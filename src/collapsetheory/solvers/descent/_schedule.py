"""At which steps the host looks at a run."""

from typing import Annotated, TypeAlias

import numpy as np

from collapsetheory._core.arrays import BoolArray, IntArray
from collapsetheory.solvers.results import Plan

Steps: TypeAlias = Annotated[IntArray, "run"]

# At a fixed rate, a run is checked this often, and its loss has to be flat over 1,000 steps.
CHECK = 200
CHECKS_IN_A_WINDOW = 6

# An automatic run is steered often at first, when its sharpness changes fastest. From each of these
# steps on, it is looked at with the gap below it.
_GAP_CHANGES = np.array([0, 200, 1000, 4000])
_GAPS = np.array([10, 50, 250, 1000])
_LOOKS_IN_A_WINDOW = 4


def next_multiple(steps: Steps, gaps: Steps | int) -> Steps:
    """Return the first multiple of `gaps` after `steps`."""
    return np.asarray((steps // gaps + 1) * gaps)


def automatic_gaps(steps: Steps) -> Steps:
    """Return the gap between the looks at automatic runs that have come this far."""
    return _GAPS[np.searchsorted(_GAP_CHANGES, steps, side="right") - 1]


def window_lengths(steps: Steps) -> Steps:
    """Return the length of the window that each of these steps of an automatic run begins."""
    return _LOOKS_IN_A_WINDOW * automatic_gaps(steps)


def ends_a_window(steps: Steps) -> Annotated[BoolArray, "run"]:
    """Return whether an automatic run's progress is judged at these steps."""
    return np.asarray(steps % window_lengths(steps) == 0)


def record_steps(plan: Plan) -> Annotated[IntArray, "record"]:
    """Return the steps of the history, which are dense early on, where most happens."""
    if not plan.automatic:
        spaced = plan.steps * np.linspace(0, 1, plan.records) ** 2
        return np.unique(np.rint(spaced).astype(int))
    # Most runs stop long before their last step, so these are spaced by a constant factor.
    falling = np.geomspace(max(plan.steps, 1), _GAPS[0], plan.records - 1).astype(int)
    looks = falling - falling % automatic_gaps(falling)
    return np.unique([0, *looks[1:].clip(max=plan.steps), plan.steps])
