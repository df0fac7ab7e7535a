"""Whether SRG is a local minimum."""

import collapsetheory as ct
from paper_checks import _local
from paper_checks._dufm import OURS

SOURCE = OURS
CLAIM = "SRG is a local minimum."
PREDICTION = _local.PREDICTION


def measure():
    return _local.outcome(
        ct.srg,
        "It is one at K = 10. The objective falls to first order at K = 6 and second at K = 15.",
    )
