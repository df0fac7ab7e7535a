"""The exponent, derived and then measured on the losses."""

import numpy as np

import collapsetheory as ct
from paper_checks._check import Outcome
from paper_checks._dufm import PAPER

SOURCE = f"{PAPER}, Theorem 5"
CLAIM = (
    "At fixed L, and wherever DNC is not zero, the ratio of SRG's loss to DNC's is "
    "O(K^((3-L)/(2(L+1))))."
)
PREDICTION = (
    "The derived exponent is that one. At decay 0.01/K, the slope of log ratio against log K from "
    "K = 10^5 to 10^7 is within 0.002 of it, for L = 3, 4, 5 and 8."
)


def measure():
    L, K = np.array([[3], [4], [5], [8]]), np.array([10**5, 10**7])
    ratio = ct.srg_loss(L, K, 1, 0.01 / K) / ct.dnc_loss(L, K, 1, 0.01 / K)
    slopes, claimed = np.diff(np.log(ratio))[:, 0] / np.log(100), ((3 - L) / (2 * L + 2))[:, 0]
    exponent, depth = ct.symbolic.srg_rate().exponent, ct.symbolic.L
    derived = exponent.equals((3 - depth) / (2 * depth + 2))
    return Outcome(
        derived and np.abs(slopes - claimed).max() < 0.002,
        f"Derived: {exponent}. "
        f"Slopes {slopes.round(4).tolist()} against {claimed.round(4).tolist()}.",
    )
