"""How fast the families drive the cost ratio to zero."""

import numpy as np

import collapsetheory as ct
from paper_checks._check import Outcome
from paper_checks._dufm import OURS

SOURCE = OURS
CLAIM = (
    "At L = 3, hypercubes have κ/K = K^(-1/2) times a power of log K, and no network has a lower "
    "power of K."
)
PREDICTION = (
    "For Hamming(d, 2) with odd d from 13 to 29, κ⁴/K² is at least 1, and its slope against d on a "
    "log-log scale stays below 6 and does not grow. A power of K would make it grow like d."
)


def measure():
    d = np.arange(13, 30, 2)
    index = np.array([ct.families.hamming(ct.DUFM(3, 2 ** int(x)), x, 2).cost_index for x in d])
    excess = index**4 / 4.0**d
    slopes = np.diff(np.log(excess)) / np.diff(np.log(d))
    return Outcome(
        excess.min() >= 1 and slopes.max() < 6 and slopes[-1] < slopes[0] + 0.2,
        f"Slopes from {slopes[0]:.2f} to {slopes[-1]:.2f}. κ/K falls from {index[0] / 2**13:.3f} "
        f"to {index[-1] / 2**29:.5f}.",
    )
