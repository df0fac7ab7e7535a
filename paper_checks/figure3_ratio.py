"""The ratio of the two losses against r."""

import numpy as np

import collapsetheory as ct
from paper_checks._check import Outcome
from paper_checks._dufm import PAPER

SOURCE = f"{PAPER}, Figure 3 (known from its caption)"
CLAIM = "Against r, the ratio of SRG's loss to DNC's falls for L = 4 and 5, and not for L = 3."
PREDICTION = (
    "For r = 5 to 30 at decay 1e-5, every ratio is below 1 and deeper curves lie lower. The curves "
    "of L = 4 and 5 fall at each step, and that of L = 3 ends above 0.98."
)


def measure():
    r = np.arange(5, 31)
    ratio = ct.phase_map([3, 4, 5], r * (r - 1) // 2, weight_decay=1e-5).ratio
    falling = (np.diff(ratio, axis=0) < 0).all() and (np.diff(ratio[1:]) < 0).all()
    ends = "; ".join(f"L = {L}: {row[0]:.4f} to {row[-1]:.4f}" for L, row in enumerate(ratio, 3))
    return Outcome(falling and ratio.max() < 1 and ratio[0, -1] > 0.98, f"{ends}.")
