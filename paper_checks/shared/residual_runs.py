"""The setting in which several checks compare the plain and the residual model."""

import collapsetheory as ct
from paper_checks.shared.dufm_runs import SEED
from paper_checks.shared.kept_runs import checkpoint

K = 10
DECAY = 0.004
WIDTH = 30
DEPTHS = (1, 4, 8)
RUNS = "6 runs of 60,000 steps of Adam at the rate 0.0003"
TUNED = "The rate and the tolerances were tuned on seeds 0 to 2."


def trained(p: ct.DUFM, name: str) -> "ct.Runs":
    """Six runs of Adam from random starts."""
    return ct.train(
        p,
        width=WIDTH,
        runs=6,
        steps=60_000,
        lr=3e-4,
        optimiser="adam",
        seed=SEED,
        checkpoint=checkpoint(name),
    )
