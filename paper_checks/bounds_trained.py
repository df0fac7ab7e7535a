"""Both bounds, on trained networks."""

import numpy as np

import collapsetheory as ct
from paper_checks._check import Outcome
from paper_checks._dufm import OURS, figure2, figure6, seeds, trained

SOURCE = OURS
CLAIM = "No network is below the lower bound, nor below the Schatten bound if its hypothesis holds."
PREDICTION = (
    "No run of Figures 2 and 6, and none at L = 1 or 2 (where the hypothesis always holds), is "
    "below a bound that applies to it by more than 1e-12."
)


def measure():
    shallow = [
        trained(f"bounds-{L}", ct.DUFM(L, 5, 4, 0.01), runs=10, steps=6000, lr=0.5, dtype="float64")
        for L in (1, 2)
    ]
    batches = [figure2(), figure6(), *shallow]
    found = [runs.compare(i) for runs in batches for i in np.flatnonzero(runs.status != "diverged")]
    gap = min(x.gaps["lower bound"] for x in found)
    held = [x.schatten.slack for x in found if x.schatten.hypothesis_holds]
    others = [x.schatten.slack / x.schatten.bound for x in found if not x.schatten.hypothesis_holds]
    return Outcome(
        gap > -1e-12 and min(held) > -1e-12,
        f"{len(found)} runs on {seeds(shallow[0])}. Least gap to the lower bound {gap:.1e}. The "
        f"hypothesis holds in {len(held)}, with least slack {min(held):.1e}; in the others the "
        f"slack is {min(others):+.1%} to {max(others):+.1%} of the bound.",
    )
