"""One model, which learns one of each class's two views."""

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.multiview_runs import Band, misses_views

BAND = Band(low=0.47, high=0.51)

SOURCE = sources.MULTIVIEW
CLAIM = "One model fits its training set, and has a test error of about 0.5 mu."
PREDICTION = BAND.prediction


def measure() -> Outcome:
    return misses_views("single", BAND)
