"""Rank against weight decay."""

import numpy as np
from scipy.stats import ttest_ind

import collapsetheory as ct
from paper_checks._check import Outcome, interval
from paper_checks._dufm import PAPER, seeds, trained

SOURCE = f"{PAPER}, Figure 3"
CLAIM = "Heavier weight decay gives a lower rank."
PREDICTION = (
    "At L = 4, K = 10, n = 4 and width 30, the mean rank of layer 1 over 30 runs falls at each "
    "step of the decays 0.001, 0.004 and 0.01, and from first to last with p < 0.05 (Welch)."
)


def measure():
    problems = [ct.DUFM(4, 10, 4, decay) for decay in (0.001, 0.004, 0.01) for _ in range(30)]
    runs = trained("figure3-decay", problems, width=30, steps=40_000, lr=0.5, seed=2200)
    ranks = runs.ranks[:, 0].reshape(3, 30)
    alive = ~np.isin(runs.status, ["zero solution", "lost classes"]).reshape(3, 30)
    chance = ttest_ind(ranks[0], ranks[-1], equal_var=False).pvalue
    return Outcome(
        (np.diff(ranks.mean(1)) < 0).all() and chance < 0.05,
        f"Mean ranks {', '.join(interval(row, 1) for row in ranks)} on {seeds(runs)}; "
        f"p = {chance:.1g}. Runs that kept every class: {alive.sum(1).tolist()}.",
        "At these decays the rank depends more on the start than on the decay.",
    )
