"""A control: soft labels of the wrong samples."""

from paper_checks import _multiview as runs
from paper_checks._check import Outcome, interval

SOURCE = runs.SOURCE
CLAIM = (
    "Dark knowledge is about the sample: the ensemble's soft labels, exchanged among the samples "
    "of each class, do not transfer its accuracy."
)
PREDICTION = "The student's total error stays above 0.26 mu."


def measure():
    single, multi = runs.control("shuffled")
    total = single + multi * (1 - runs.CONTROL.mu) / runs.CONTROL.mu
    return Outcome(
        bool(total.mean() > 0.26),
        f"total error {interval(total, 2)} mu: single-view error {interval(single)} (on labels "
        f"alone {interval(runs.control('single')[0])}), multi-view error {interval(multi, 4)}; "
        f"{runs.seeds()}",
    )
