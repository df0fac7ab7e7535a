"""The chance of ending at DNC, against width."""

from scipy.stats import binomtest

import collapsetheory as ct
from paper_checks._check import Outcome
from paper_checks._dufm import PAPER, seeds, trained

SOURCE = f"{PAPER}, Figure 3"
CLAIM = "Wider networks end at DNC more often."
PREDICTION = (
    "At L = 4, K = 10, n = 1 and decay 0.004, the share of 20 runs that end at rank 10 and "
    "within 2% of DNC's loss never falls over the widths 15, 30 and 60, and rises by at least a "
    "half."
)


def measure():
    p, counts, words = ct.DUFM(4, 10, 1, 0.004), [], []
    for width in (15, 30, 60):
        runs = trained(f"figure3-width-{width}", p, width=width, runs=20, steps=20_000, lr=0.5)
        at_dnc = (runs.ranks == 10).all(1) & (abs(runs.losses / ct.dnc(p).loss - 1) < 0.02)
        counts.append(int(at_dnc.sum()))
        low, high = binomtest(counts[-1], 20).proportion_ci()
        words.append(f"{counts[-1] / 20:.2f} ({low:.2f} to {high:.2f})")
    return Outcome(
        counts == sorted(counts) and counts[-1] - counts[0] >= 10,
        f"Shares {', '.join(words)} on {seeds(runs)}.",
    )
