"""Rank against weight decay."""

import numpy as np

import collapsetheory as ct
from paper_checks._check import Outcome, interval
from paper_checks._dufm import PAPER, seeds, trained

SOURCE = f"{PAPER}, Figure 3"
CLAIM = "Heavier weight decay gives a lower rank."
PREDICTION = (
    "At L = 4, K = 10, n = 10 and width 30, the mean rank of layer 1 over 10 runs falls at each "
    "step of the decays 0.001, 0.004 and 0.016."
)


def measure():
    problems = [ct.DUFM(4, 10, 10, decay) for decay in (0.001, 0.004, 0.016) for _ in range(10)]
    runs = trained("figure3-decay", problems, width=30, steps=40_000)
    ranks = runs.ranks[:, 0].reshape(3, 10)
    alive = ~np.isin(runs.status, ["zero solution", "lost classes"]).reshape(3, 10)
    return Outcome(
        (np.diff(ranks.mean(1)) < 0).all(),
        f"Mean ranks {', '.join(interval(row, 1) for row in ranks)} on {seeds(runs)}. "
        f"Runs that kept every class: {alive.sum(1).tolist()}.",
    )
