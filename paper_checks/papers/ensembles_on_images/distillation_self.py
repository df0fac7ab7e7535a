"""Self-distillation: a student of one network like itself."""

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.image_runs import DISTILLATION

SOURCE = sources.ENSEMBLES_ON_IMAGES
CLAIM = "A network distilled from one other of its own size beats a network trained on labels."
PREDICTION = "The gain over the members' mean accuracy has a 95% interval above 0."
CAUSE = "The mean gain is positive, but five seeds cannot tell it from zero."


def measure() -> Outcome:
    pairs = [("self-distilled", "teacher, single")]
    return DISTILLATION.outcome_of_gains("test accuracy %", pairs, CAUSE)
