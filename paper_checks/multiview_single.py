"""One model."""

from paper_checks import _multiview as runs
from paper_checks._check import Outcome

SOURCE = runs.SOURCE
CLAIM = "One model fits its training set, and has a test error of about 0.5 mu."
PREDICTION = (
    "Training accuracy 100%, single-view error 0.47 to 0.51, multi-view error under 0.0005."
)


def measure():
    return Outcome(*runs.in_band("single", 0.47, 0.51))
