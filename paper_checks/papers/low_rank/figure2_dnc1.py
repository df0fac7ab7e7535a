"""Within-class collapse, measured on every sample."""

import numpy as np

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.dufm_runs import figure2, seeds
from paper_checks.shared.wording import spread

SOURCE = f"{sources.LOW_RANK}, Figure 2"
CLAIM = "In that setting the within-class variance vanishes in every layer."
PREDICTION = "In at least 9 of 10 runs, the final DNC1 is below 1e-4 in every layer."
CAUSE = "In the other runs a few samples stay apart from their class; see uncollapsed_minima."

MOST_DNC1 = 1e-4
FEWEST_RUNS = 9


def measure() -> Outcome:
    runs = figure2()
    worst_layer = runs.history.dnc1[:, -1].max(axis=1)
    collapsed = np.count_nonzero(worst_layer < MOST_DNC1)
    return Outcome(
        collapsed >= FEWEST_RUNS,
        f"{collapsed} of {len(runs)} runs on {seeds(runs)}. "
        f"Worst layer: median {spread(worst_layer, '.1e')}.",
        CAUSE,
    )
