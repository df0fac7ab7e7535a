"""A control: a model as its own teacher."""

from paper_checks import _multiview as runs
from paper_checks._check import Outcome

SOURCE = runs.SOURCE
CLAIM = (
    "Self-distillation gains by the union of two models' views, so a model gains nothing from its"
    " own soft labels."
)
PREDICTION = "The single-view error falls by at most 0.05 from that of label training."


def measure():
    return Outcome(*runs.no_gain("itself"))
