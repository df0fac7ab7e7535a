"""The rank of the hidden class means."""

import numpy as np

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.dufm_runs import figure2, seeds
from paper_checks.shared.wording import spread

SOURCE = f"{sources.LOW_RANK}, Figure 2"
CLAIM = "In that setting the hidden layers have rank 5 to 8, where DNC has 10."
PREDICTION = "In at least 9 of 10 runs, the ranks of layers 1 to 3 all lie from 5 to 8."
CAUSE = (
    "A rank counts singular values above 1e-3 of the largest. Layer 1 is in the range, and the "
    "ReLUs after it add small singular values."
)

RANKS = range(5, 9)
FEWEST_RUNS = 9


def measure() -> Outcome:
    runs = figure2()
    hidden_ranks = runs.ranks[:, :-1]
    in_range = np.count_nonzero(np.isin(hidden_ranks, RANKS).all(axis=1))
    by_layer = ", ".join(spread(ranks, "g") for ranks in hidden_ranks.T)
    return Outcome(
        in_range >= FEWEST_RUNS,
        f"{in_range} of {len(runs)} runs on {seeds(runs)}. "
        f"Median ranks of layers 1 to 3: {by_layer}.",
        CAUSE,
    )
