"""The chance of ending at DNC, against width."""

import numpy as np
from scipy.stats import binomtest

import collapsetheory as ct
from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.dufm_runs import SEED, seeds
from paper_checks.shared.kept_runs import checkpoint

SOURCE = f"{sources.LOW_RANK}, Figure 3"
CLAIM = "Wider networks end at DNC more often."
PREDICTION = (
    "At L = 4, K = 10, n = 1 and decay 0.004, the share of 20 runs that end at rank 10 and "
    "within 2% of DNC's loss never falls over the widths 15, 30 and 60, and rises by at least a "
    "half."
)

WIDTHS = (15, 30, 60)
RUNS_A_WIDTH = 20
NEAR_DNC = 0.02


def measure() -> Outcome:
    p = ct.DUFM(L=4, K=10, n=1, weight_decay=0.004)
    counts, shares = [], []
    for width in WIDTHS:
        runs = ct.train(
            p,
            width=width,
            runs=RUNS_A_WIDTH,
            steps=20_000,
            lr=0.5,
            seed=SEED,
            checkpoint=checkpoint(f"figure3-width-{width}"),
        )
        has_full_rank = (runs.ranks == p.K).all(axis=1)
        has_dnc_loss = abs(runs.losses / ct.dnc(p).loss - 1) < NEAR_DNC
        at_dnc = int(np.count_nonzero(has_full_rank & has_dnc_loss))
        low, high = binomtest(at_dnc, RUNS_A_WIDTH).proportion_ci()
        counts.append(at_dnc)
        shares.append(f"{at_dnc / RUNS_A_WIDTH:.2f} ({low:.2f} to {high:.2f})")
    return Outcome(
        counts == sorted(counts) and counts[-1] - counts[0] >= RUNS_A_WIDTH / 2,
        f"Shares {', '.join(shares)} on {seeds(runs)}.",
    )
