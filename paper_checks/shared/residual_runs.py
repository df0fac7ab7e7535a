"""The setting in which several checks compare the plain and the residual model."""

import collapsetheory as ct
from paper_checks.shared.dufm_runs import SEED
from paper_checks.shared.kept_runs import checkpoint

K = 10
DECAY = 0.004
WIDTH = 30
DEPTHS = (1, 4, 8)
_COUNT, _STEPS, _RATE = 6, 60_000, 3e-4
RUNS = f"{_COUNT} runs of {_STEPS:,} steps of Adam at the rate {_RATE}"
TUNED = "The rate and the tolerances were tuned on seeds 0 to 2."


def trained(p: ct.DUFM, name: str) -> "ct.Runs":
    """Return the `RUNS`, from random starts."""
    return ct.train(
        p,
        width=WIDTH,
        runs=_COUNT,
        steps=_STEPS,
        lr=_RATE,
        optimiser="adam",
        seed=SEED,
        checkpoint=checkpoint(name),
    )
