"""Descent outside the theorem's region."""

import numpy as np

import collapsetheory as ct
from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.dufm_runs import SEED, seeds
from paper_checks.shared.kept_runs import checkpoint

SOURCE = f"{sources.LOW_RANK}, Figure 5 (its sizes alone are known; the claim is our reading)"
CLAIM = "At L = 4, descent also finds low-rank solutions that beat DNC for K = 3, 4 and 5."
PREDICTION = (
    "For each K, with n = 10, decay 0.008 and width 10, the best of 40 runs has a first layer of "
    "rank below K and a loss at least 0.1% below DNC's."
)
CAUSE = (
    "The atlas has such solutions for all three, but descent from a random start seldom reaches "
    "them: their advantage is 2% to 7%."
)

BELOW_DNC = 0.999  # of its loss


def measure() -> Outcome:
    verdicts, parts = [], []
    for K in (3, 4, 5):
        p = ct.DUFM(L=4, K=K, n=10, weight_decay=0.008)
        runs = ct.train(
            p,
            width=10,
            runs=40,
            steps=20_000,
            lr=0.3,
            seed=SEED,
            checkpoint=checkpoint(f"figure5-{K}"),
        )
        ratios = runs.losses / ct.dnc(p).loss
        below = np.count_nonzero(ratios < BELOW_DNC)
        rank = runs.ranks[runs.best, 0]
        verdicts.append(below > 0 and rank < K)
        parts.append(f"K = {K}: {ratios.min():.4f} at rank {rank}, {below} runs below")
    return Outcome(
        all(verdicts), f"Best loss over DNC's, on {seeds(runs)}. {'; '.join(parts)}.", CAUSE
    )
