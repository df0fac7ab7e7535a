"""Where a thousand runs end at six layers."""

import collapsetheory as ct
from paper_checks.check import Outcome
from paper_checks.shared import endings, sources

SOURCE = sources.DERIVED_HERE
CLAIM = endings.CLAIM
PREDICTION = endings.PREDICTION

DEEP = ct.DUFM(L=6, K=10, n=5, weight_decay=0.002)


def measure() -> Outcome:
    return endings.where_runs_end(DEEP)
