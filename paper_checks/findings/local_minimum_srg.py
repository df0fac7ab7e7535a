"""Whether SRG is a local minimum."""

import collapsetheory as ct
from paper_checks.check import Outcome
from paper_checks.findings import _local_minima
from paper_checks.shared import sources

SOURCE = sources.DERIVED_HERE
CLAIM = "SRG is a local minimum."
PREDICTION = _local_minima.PREDICTION
CAUSE = "It is one at K = 10. The objective falls to first order at K = 6 and second at K = 15."


def measure() -> Outcome:
    return _local_minima.is_local_minimum(ct.srg, CAUSE)
