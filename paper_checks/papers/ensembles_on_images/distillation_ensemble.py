"""An ensemble of networks that were trained apart."""

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.image_runs import DISTILLATION

SOURCE = sources.ENSEMBLES_ON_IMAGES
CLAIM = (
    "An ensemble of networks that differ only in their seed beats its members, and beats their "
    "average trained directly."
)
PREDICTION = "With four members, both gains have a 95% interval above 0."


def measure() -> Outcome:
    pairs = [
        ("teacher, ensemble", "teacher, single"),
        ("teacher, ensemble", "average trained directly"),
    ]
    return DISTILLATION.outcome_of_gains("test accuracy %", pairs)
