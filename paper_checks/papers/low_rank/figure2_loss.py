"""Where gradient descent ends, with every sample kept."""

import numpy as np

import collapsetheory as ct
from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.dufm_runs import FIGURE_2, figure2, seeds
from paper_checks.shared.wording import spread

SOURCE = f"{sources.LOW_RANK}, Figure 2"
CLAIM = "At L = 4, K = 10, n = 50 and decay 0.004, descent ends below DNC's loss and near SRG's."
PREDICTION = "The median of 10 runs is below DNC's loss, and nearer to SRG's than to DNC's."


def measure() -> Outcome:
    runs = figure2()
    dnc = ct.dnc(FIGURE_2).loss
    srg = ct.srg(FIGURE_2).loss
    return Outcome(
        np.median(runs.losses) < (dnc + srg) / 2,
        f"Median {spread(runs.losses)} on {seeds(runs)}; DNC {dnc:.4f}, SRG {srg:.4f}.",
    )
