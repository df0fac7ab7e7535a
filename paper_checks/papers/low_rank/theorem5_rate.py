"""The exponent, derived and then measured on the losses."""

import numpy as np

import collapsetheory as ct
from paper_checks.check import Outcome
from paper_checks.shared import sources

SOURCE = f"{sources.LOW_RANK}, Theorem 5"
CLAIM = (
    "At fixed L, and wherever DNC is not zero, the ratio of SRG's loss to DNC's is "
    "O(K^((3-L)/(2(L+1))))."
)
PREDICTION = (
    "The derived exponent is that one. At decay 0.01/K, the slope of log ratio against log K from "
    "K = 10^5 to 10^7 is within 0.002 of it, for L = 3, 4, 5 and 8."
)

DEPTHS = np.array([3, 4, 5, 8])
CLASSES = np.array([10**5, 10**7])
DECAY_TIMES_K = 0.01  # DNC is zero unless the decay falls as 1/K
TOLERANCE = 0.002


def measure() -> Outcome:
    L = ct.symbolic.L
    exponent = ct.symbolic.srg_rate().exponent
    is_derived = exponent.equals((3 - L) / (2 * (L + 1)))

    decays = DECAY_TIMES_K / CLASSES
    srg = ct.srg_loss(DEPTHS[:, None], CLASSES, weight_decay=decays)
    dnc = ct.dnc_loss(DEPTHS[:, None], CLASSES, weight_decay=decays)
    at_fewer, at_more = np.log(srg / dnc).T
    slopes = (at_more - at_fewer) / np.log(CLASSES[1] / CLASSES[0])
    claimed = (3 - DEPTHS) / (2 * (DEPTHS + 1))
    return Outcome(
        is_derived and np.abs(slopes - claimed).max() < TOLERANCE,
        f"Derived: {exponent}. "
        f"Slopes {slopes.round(4).tolist()} against {claimed.round(4).tolist()}.",
    )
