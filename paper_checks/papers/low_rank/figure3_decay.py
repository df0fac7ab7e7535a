"""Rank against weight decay."""

import numpy as np
from scipy.stats import ttest_ind

import collapsetheory as ct
from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.dufm_runs import seeds
from paper_checks.shared.kept_runs import checkpoint
from paper_checks.shared.wording import interval

SOURCE = f"{sources.LOW_RANK}, Figure 3"
CLAIM = "Heavier weight decay gives a lower rank."
PREDICTION = (
    "At L = 4, K = 10, n = 4 and width 30, the mean rank of layer 1 over 30 runs falls at each "
    "step of the decays 0.001, 0.004 and 0.01, and from first to last with p < 0.05 (Welch)."
)
CAUSE = "At these decays the rank depends more on the start than on the decay."

DECAYS = (0.001, 0.004, 0.01)
RUNS_A_DECAY = 30
SEED = 2200
SIGNIFICANCE = 0.05


def measure() -> Outcome:
    problems = []
    for decay in DECAYS:
        problems += [ct.DUFM(L=4, K=10, n=4, weight_decay=decay)] * RUNS_A_DECAY
    runs = ct.train(
        problems, width=30, steps=40_000, lr=0.5, seed=SEED, checkpoint=checkpoint("figure3-decay")
    )
    by_decay = (len(DECAYS), RUNS_A_DECAY)
    ranks = runs.ranks[:, 0].reshape(by_decay)
    kept_classes = ~np.isin(runs.status, ["zero solution", "lost classes"]).reshape(by_decay)

    falls = (np.diff(ranks.mean(axis=1)) < 0).all()
    p_value = ttest_ind(ranks[0], ranks[-1], equal_var=False).pvalue
    return Outcome(
        falls and p_value < SIGNIFICANCE,
        f"Mean ranks {', '.join(interval(row, 1) for row in ranks)} on {seeds(runs)}; "
        f"p = {p_value:.1g}. Runs that kept every class: {kept_classes.sum(axis=1).tolist()}.",
        CAUSE,
    )
