"""A control: a teacher with no dark knowledge."""

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.multiview_controls import NO_GAIN_PREDICTION, gains_nothing

SOURCE = sources.MULTIVIEW
CLAIM = (
    "Distillation gains by the soft labels, so the same rule with one-hot targets gains nothing."
)
PREDICTION = NO_GAIN_PREDICTION


def measure() -> Outcome:
    return gains_nothing("one_hot")
