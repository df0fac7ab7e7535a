"""Self-distillation."""

from paper_checks import _multiview as runs
from paper_checks._check import Outcome

SOURCE = runs.SOURCE
CLAIM = "A model distilled from one independent model has a test error of at most 0.26 mu."
PREDICTION = (
    "Training accuracy 100%, single-view error 0.22 to 0.26, multi-view error under 0.0005."
)


def measure():
    return Outcome(*runs.in_band("self_distilled", 0.22, 0.26))
