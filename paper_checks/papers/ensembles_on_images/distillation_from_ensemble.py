"""The ensemble's student."""

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.image_runs import DISTILLATION

SOURCE = sources.ENSEMBLES_ON_IMAGES
CLAIM = "Distillation carries the ensemble's gain into one network of a member's size."
PREDICTION = "The gain over the members' mean accuracy has a 95% interval above 0."


def measure() -> Outcome:
    pairs = [("ensemble distilled", "teacher, single")]
    return DISTILLATION.outcome_of_gains("test accuracy %", pairs)
