"""A deeper model with more classes."""

import numpy as np

import collapsetheory as ct
from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.dufm_runs import FIGURE_6, figure6, seeds
from paper_checks.shared.wording import spread

SOURCE = f"{sources.LOW_RANK}, Figure 6 (its sizes alone are known; the claim is our reading)"
CLAIM = "At L = 7, K = 15, descent ends far below DNC's loss, at low rank."
PREDICTION = (
    "With n = 10, decay 0.0025 and width 40, the median of 10 runs is under 0.8 of DNC's loss, and "
    "the median rank of layer 1 is at most 8."
)

FAR_BELOW_DNC = 0.8  # of its loss
HIGHEST_RANK = 8


def measure() -> Outcome:
    runs = figure6()
    dnc = ct.dnc(FIGURE_6).loss
    ratios = runs.losses / dnc
    ranks = runs.ranks[:, 0]
    return Outcome(
        np.median(ratios) < FAR_BELOW_DNC and np.median(ranks) <= HIGHEST_RANK,
        f"Median loss over DNC's {spread(ratios, '.3f')}, where SRG has "
        f"{ct.srg(FIGURE_6).loss / dnc:.3f}; median rank {spread(ranks, 'g')}; {seeds(runs)}.",
    )
