"""Ordinary distillation at several temperatures."""

import numpy as np

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.multiview_controls import SEEDS, SETTING, TEMPERATURES, errors_of
from paper_checks.shared.wording import interval, seed_range

SOURCE = sources.MULTIVIEW
CLAIM = "A higher temperature amplifies the dark knowledge, and strengthens the transfer."
PREDICTION = (
    "With ordinary distillation from the scaled ensemble, the single-view error is over 0.4 at T "
    "= 1 and under 0.1 at T = 1000, and never rises by over 0.02 from one temperature to the "
    "next."
)

LEAST_WHEN_COLD = 0.4
MOST_WHEN_HOT = 0.1
LARGEST_RISE = 0.02


def measure() -> Outcome:
    means, parts = [], []
    for temperature in TEMPERATURES:
        errors = errors_of(f"T={temperature}").single_view
        means.append(errors.mean())
        parts.append(f"{interval(errors)} at T = {temperature}")
    falls = np.diff(means).max() <= LARGEST_RISE
    return Outcome(
        falls and means[0] > LEAST_WHEN_COLD and means[-1] < MOST_WHEN_HOT,
        f"single-view error {', '.join(parts)}; the teacher's logits are "
        f"{SETTING.teacher_scale:g} times its members' mean; {seed_range(SEEDS)}",
    )
