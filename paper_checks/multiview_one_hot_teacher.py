"""A control: a teacher with no dark knowledge."""

from paper_checks import _multiview as runs
from paper_checks._check import Outcome

SOURCE = runs.SOURCE
CLAIM = (
    "Distillation gains by the soft labels, so the same rule with one-hot targets gains nothing."
)
PREDICTION = "The single-view error falls by at most 0.05 from that of label training."


def measure():
    return Outcome(*runs.no_gain("one_hot"))
