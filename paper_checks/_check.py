"""What a check returns, and the statistics that checks share.

A check is one module that states ``SOURCE``, ``CLAIM`` and ``PREDICTION`` (with its tolerance),
and has a function ``measure() -> Outcome``.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from collapsetheory._core.statistics import half_interval

RUNS = Path(__file__).parent / ".runs"  # finished training runs that several checks share


class Outcome(NamedTuple):
    holds: bool
    measurement: str  # the numbers; where they are random, the seeds and an interval
    cause: str = ""  # why the claim fails; shown only if it does


def interval(values, digits=3) -> str:
    """The mean of independent values, with its 95% Student interval."""
    half = half_interval(np.asarray(values, dtype=float))
    return f"{np.mean(values):.{digits}f} ± {half:.{digits}f}"
