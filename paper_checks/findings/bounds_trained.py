"""Both bounds, on trained networks."""

import numpy as np

import collapsetheory as ct
from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.dufm_runs import SEED, figure2, figure6, seeds
from paper_checks.shared.kept_runs import checkpoint

SOURCE = sources.DERIVED_HERE
CLAIM = "No network is below the lower bound, nor below the Schatten bound if its hypothesis holds."
PREDICTION = (
    "No run of Figures 2 and 6, and none at L = 1 or 2 (where the hypothesis always holds), is "
    "below a bound that applies to it by more than 1e-12."
)

ROUNDING = 1e-12


def shallow_runs(L: int) -> "ct.Runs":
    p = ct.DUFM(L, K=5, n=4, weight_decay=0.01)
    return ct.train(
        p,
        runs=10,
        steps=6000,
        lr=0.5,
        seed=SEED,
        dtype="float64",
        checkpoint=checkpoint(f"bounds-{L}"),
    )


def measure() -> Outcome:
    comparisons = []
    for runs in (figure2(), figure6(), shallow_runs(L=1), shallow_runs(L=2)):
        comparisons += [
            runs.compare(run) for run in np.flatnonzero(runs.status != "diverged").tolist()
        ]
    least_gap = min(comparison.gaps["lower bound"] for comparison in comparisons)

    schatten = [comparison.schatten for comparison in comparisons]
    slacks = [bound.slack for bound in schatten if bound.hypothesis_holds]
    other_shares = [bound.slack / bound.bound for bound in schatten if not bound.hypothesis_holds]
    return Outcome(
        min(least_gap, *slacks) > -ROUNDING,
        f"{len(comparisons)} runs on {seeds(runs)}. Least gap to the lower bound {least_gap:.1e}. "
        f"The hypothesis holds in {len(slacks)}, with least slack {min(slacks):.1e}; in the others "
        f"the slack is {min(other_shares):+.1%} to {max(other_shares):+.1%} of the bound.",
    )
