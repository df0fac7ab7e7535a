"""Ordinary distillation at several temperatures."""

import numpy as np

from paper_checks import _multiview as runs
from paper_checks._check import Outcome, interval

SOURCE = runs.SOURCE
CLAIM = "A higher temperature amplifies the dark knowledge, and strengthens the transfer."
PREDICTION = (
    "With ordinary distillation from the scaled ensemble, the single-view error is over 0.4 at T "
    "= 1 and under 0.1 at T = 1000, and never rises by over 0.02 from one temperature to the "
    "next."
)


def measure():
    errors = [runs.control(f"T={t}")[0] for t in runs.TEMPERATURES]
    means = np.mean(errors, axis=1)
    parts = [f"{interval(e)} at T = {t}" for t, e in zip(runs.TEMPERATURES, errors, strict=True)]
    return Outcome(
        bool(means[0] > 0.4 and means[-1] < 0.1 and np.diff(means).max() <= 0.02),
        f"single-view error {', '.join(parts)}; the teacher's logits are "
        f"{runs.CONTROL.teacher_scale:g} times its members' mean; {runs.seeds()}",
    )
