"""The ensemble's student."""

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.multiview_runs import ALL_VIEWS_PREDICTION, has_all_views

SOURCE = sources.MULTIVIEW
CLAIM = "One model distilled from the ensemble has a test error of at most 0.001 mu."
PREDICTION = ALL_VIEWS_PREDICTION


def measure() -> Outcome:
    return has_all_views("distilled")
