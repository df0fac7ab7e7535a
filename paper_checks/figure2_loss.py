"""Where gradient descent ends, with every sample kept."""

import numpy as np

import collapsetheory as ct
from paper_checks._check import Outcome
from paper_checks._dufm import FIGURE_2, PAPER, figure2, seeds, spread

SOURCE = f"{PAPER}, Figure 2"
CLAIM = "At L = 4, K = 10, n = 50 and decay 0.004, descent ends below DNC's loss and near SRG's."
PREDICTION = "The median of 10 runs is below DNC's loss, and nearer to SRG's than to DNC's."


def measure():
    runs, dnc, srg = figure2(), ct.dnc(FIGURE_2).loss, ct.srg(FIGURE_2).loss
    return Outcome(
        np.median(runs.losses) < (dnc + srg) / 2,
        f"Median {spread(runs.losses)} on {seeds(runs)}; DNC {dnc:.4f}, SRG {srg:.4f}.",
    )
