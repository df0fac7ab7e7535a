"""Whether DNC is a local minimum."""

import collapsetheory as ct
from paper_checks import _local
from paper_checks._dufm import OURS

SOURCE = OURS
CLAIM = "DNC is a local minimum."
PREDICTION = _local.PREDICTION


def measure():
    return _local.outcome(
        ct.dnc, "Each positive figure is a lower point that the objective confirms."
    )
