"""The first open question: is DNC optimal under cross-entropy?"""

import numpy as np

import collapsetheory as ct
from paper_checks._check import Outcome
from paper_checks._dufm import PAPER, seeds, spread, trained

SOURCE = f"Left open by {PAPER}, as a summary reports it"
CLAIM = "Under cross-entropy with ReLU layers, low-rank solutions also beat orthogonal DNC."
PREDICTION = (
    "SRG's cost index is below DNC's in every cell of Theorem 5's region with L ≤ 12 and "
    "K ≤ 2,000. At L = 4, K = 10, n = 5, decay 0.004 and width 20, the median of 10 runs is below "
    "DNC's loss."
)


def measure():
    phases = ct.phase_map(range(3, 13), range(6, 2001), loss="cross-entropy")
    region = (phases.L > 3) | (phases.K >= 10)
    p = ct.DUFM(4, 10, 5, 0.004, loss="cross-entropy")
    runs = trained("cross-entropy", p, width=20, runs=10, steps=30_000, lr=0.2)
    dnc = ct.dnc(p).loss
    return Outcome(
        phases.proved[region].all() and np.median(runs.losses) < dnc,
        f"{phases.proved[region].sum():,} of {region.sum():,} cells. Median loss over DNC's "
        f"{spread(runs.losses / dnc, '.3f')}, where SRG has {ct.srg(p).loss / dnc:.3f}; median "
        f"rank of layer 1 {spread(runs.ranks[:, 0], 'g')}; {seeds(runs)}.",
    )
