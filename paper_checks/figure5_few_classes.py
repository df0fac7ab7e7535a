"""Descent outside the theorem's region."""

import collapsetheory as ct
from paper_checks._check import Outcome
from paper_checks._dufm import PAPER, seeds, trained

SOURCE = f"{PAPER}, Figure 5 (its sizes alone are known; the claim is our reading)"
CLAIM = "At L = 4, descent also finds low-rank solutions that beat DNC for K = 3, 4 and 5."
PREDICTION = (
    "For each K, with n = 10, decay 0.008 and width 10, the best of 40 runs has a first layer of "
    "rank below K and a loss at least 0.1% below DNC's."
)


def measure():
    holds, words = True, []
    for K in (3, 4, 5):
        p = ct.DUFM(4, K, 10, 0.008)
        runs = trained(f"figure5-{K}", p, width=10, runs=40, steps=20_000, lr=0.3)
        ratios, rank = runs.losses / ct.dnc(p).loss, runs.ranks[runs.best, 0]
        holds &= ratios.min() < 0.999 and rank < K
        words.append(
            f"K = {K}: {ratios.min():.4f} at rank {rank}, {(ratios < 0.999).sum()} runs below"
        )
    return Outcome(
        holds,
        f"Best loss over DNC's, on {seeds(runs)}. {'; '.join(words)}.",
        "The atlas has such solutions for all three, but descent from a random start seldom "
        "reaches them: their advantage is 2% to 7%.",
    )
