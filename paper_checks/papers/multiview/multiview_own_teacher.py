"""A control: a model as its own teacher."""

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.multiview_controls import NO_GAIN_PREDICTION, gains_nothing

SOURCE = sources.MULTIVIEW
CLAIM = (
    "Self-distillation gains by the union of two models' views, so a model gains nothing from its"
    " own soft labels."
)
PREDICTION = NO_GAIN_PREDICTION


def measure() -> Outcome:
    return gains_nothing("itself")
