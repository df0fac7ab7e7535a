"""Whether DNC is a local minimum, in cells where it is not the global one."""

import collapsetheory as ct
from paper_checks.check import Outcome
from paper_checks.findings import _local_minima
from paper_checks.shared import sources

SOURCE = sources.DERIVED_HERE
CLAIM = "DNC is a local minimum."
PREDICTION = _local_minima.PREDICTION
CAUSE = "Each positive figure is a lower point that the objective confirms."


def measure() -> Outcome:
    return _local_minima.is_local_minimum(ct.dnc, CAUSE)
