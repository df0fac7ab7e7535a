"""A deeper model with more classes."""

import numpy as np

import collapsetheory as ct
from paper_checks._check import Outcome
from paper_checks._dufm import PAPER, figure6, seeds, spread

SOURCE = f"{PAPER}, Figure 6 (its sizes alone are known; the claim is our reading)"
CLAIM = "At L = 7, K = 15, descent ends far below DNC's loss, at low rank."
PREDICTION = (
    "With n = 10, decay 0.0025 and width 40, the median of 10 runs is under 0.8 of DNC's loss, and "
    "the median rank of layer 1 is at most 8."
)


def measure():
    runs = figure6()
    dnc, srg = (solve(runs.problem(0)).loss for solve in (ct.dnc, ct.srg))
    return Outcome(
        np.median(runs.losses) < 0.8 * dnc and np.median(runs.ranks[:, 0]) <= 8,
        f"Median loss over DNC's {spread(runs.losses / dnc, '.3f')}, where SRG has "
        f"{srg / dnc:.3f}; median rank {spread(runs.ranks[:, 0], 'g')}; {seeds(runs)}.",
    )
