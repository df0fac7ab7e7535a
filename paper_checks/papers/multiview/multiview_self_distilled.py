"""Self-distillation. A view is missed only if both models miss it, so about a quarter are."""

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.multiview_runs import Band, misses_views

BAND = Band(low=0.22, high=0.26)

SOURCE = sources.MULTIVIEW
CLAIM = "A model distilled from one independent model has a test error of at most 0.26 mu."
PREDICTION = BAND.prediction


def measure() -> Outcome:
    return misses_views("self_distilled", BAND)
