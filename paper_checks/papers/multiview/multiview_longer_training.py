"""A control: more steps on the labels."""

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.multiview_controls import NO_GAIN_PREDICTION, gains_nothing

SOURCE = sources.MULTIVIEW
CLAIM = "Labels alone do not teach the second view, even with a student's steps added."
PREDICTION = NO_GAIN_PREDICTION


def measure() -> Outcome:
    return gains_nothing("longer")
