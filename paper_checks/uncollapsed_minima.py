"""The second open question: does training always collapse?"""

import numpy as np

import collapsetheory as ct
from paper_checks._check import Outcome
from paper_checks._dufm import PAPER, SEED, trained

SOURCE = f"Left open by {PAPER}, as a summary reports it"
CLAIM = "Without the class-mean shortcut, descent never settles at a point that is not collapsed."
PREDICTION = (
    "At L = 4, K = 6, n = 10, decay 0.006 and width 14, none of 100 runs has DNC1 above 1e-3 in a "
    "layer after 20,000 steps at rate 0.3 and a further 20,000 at 0.03."
)


def measure():
    p = ct.DUFM(4, 6, 10, 0.006)
    runs = trained("uncollapsed", p, width=14, runs=100, steps=20_000, lr=0.3, shortcut=False)
    stuck, minima, savings = [], 0, []
    for i in np.flatnonzero(runs.history.dnc1[:, -1].max(1) > 1e-3):
        options = {"steps": 20_000, "lr": 0.03, "shortcut": False, "dtype": "float64"}
        slow = trained(f"uncollapsed-{i}", p, start=runs.weights(i), **options)
        if slow.history.dnc1[0, -1].max() > 1e-3:
            stuck.append(slow.history.dnc1[0, -1])
            minima += ct.local_minimum(p, slow.weights(0), starts=2, steps=1000).near_minimum
            savings.append(1 - ct.from_weights(p, slow.weights(0)).loss / slow.losses[0])
    if not stuck:
        return Outcome(True, f"0 of 100 runs, seeds from {SEED}.")
    return Outcome(
        False,
        f"{len(stuck)} of 100 runs, seeds from {SEED}. Their DNC1 is {np.min(stuck):.1e} to "
        f"{np.max(stuck):.1e} over all layers, and {minima} are near a local minimum by the local "
        f"test. Collapsing and rescaling them lowers the loss by {min(savings):.2%} to "
        f"{max(savings):.2%}.",
        "Given the weights, each sample minimises a non-convex function of its own, and samples of "
        "one class can rest in different minima of it. This is evidence for uncollapsed local "
        "minima; none of them is a global one.",
    )
