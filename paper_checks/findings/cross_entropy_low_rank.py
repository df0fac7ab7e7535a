"""Is DNC optimal under cross-entropy? By cost index over a region, and by training in one cell."""

import numpy as np

import collapsetheory as ct
from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.dufm_runs import SEED, seeds
from paper_checks.shared.kept_runs import checkpoint
from paper_checks.shared.wording import spread

SOURCE = sources.LEFT_OPEN
CLAIM = "Under cross-entropy with ReLU layers, low-rank solutions also beat orthogonal DNC."
PREDICTION = (
    "SRG's cost index is below DNC's in every cell of Theorem 5's region with L ≤ 12 and "
    "K ≤ 2,000. At L = 4, K = 10, n = 5, decay 0.004 and width 20, the median of 10 runs is below "
    "DNC's loss."
)


def measure() -> Outcome:
    phases = ct.phase_map(L=range(3, 13), K=range(6, 2001), loss="cross-entropy")
    in_theorem5 = (phases.L >= 4) | (phases.K >= 10)
    proved = phases.proved[in_theorem5]

    p = ct.DUFM(L=4, K=10, n=5, weight_decay=0.004, loss="cross-entropy")
    runs = ct.train(
        p,
        width=20,
        runs=10,
        steps=30_000,
        lr=0.2,
        seed=SEED,
        checkpoint=checkpoint("cross-entropy"),
    )
    dnc = ct.dnc(p).loss
    return Outcome(
        proved.all() and np.median(runs.losses) < dnc,
        f"{proved.sum():,} of {proved.size:,} cells. Median loss over DNC's "
        f"{spread(runs.losses / dnc, '.3f')}, where SRG has {ct.srg(p).loss / dnc:.3f}; median "
        f"rank of layer 1 {spread(runs.ranks[:, 0], 'g')}; {seeds(runs)}.",
    )
