"""Where a thousand runs end at Figure 2's setting."""

from paper_checks.check import Outcome
from paper_checks.shared import endings, sources
from paper_checks.shared.dufm_runs import FIGURE_2

SOURCE = sources.DERIVED_HERE
CLAIM = endings.CLAIM
PREDICTION = endings.PREDICTION


def measure() -> Outcome:
    return endings.where_runs_end(FIGURE_2)
