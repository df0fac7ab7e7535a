"""Training with and without the class-mean shortcut."""

import numpy as np

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.dufm_runs import figure2, seeds
from paper_checks.shared.wording import spread

SOURCE = sources.DERIVED_HERE
CLAIM = "Going on with class means after collapse does not change where a run ends."
PREDICTION = "At Figure 2's setting, final losses agree within 0.5% for at least 9 of 10 seeds."

TOLERANCE = 0.005
FEWEST_RUNS = 9


def measure() -> Outcome:
    on_samples = figure2()
    on_means = figure2(shortcut=True)
    differences = np.abs(on_means.losses / on_samples.losses - 1)
    agreeing = np.count_nonzero(differences < TOLERANCE)
    took_shortcut = np.count_nonzero(on_means.collapsed_at >= 0)
    return Outcome(
        agreeing >= FEWEST_RUNS,
        f"{agreeing} of {len(on_samples)} on {seeds(on_samples)}, of which {took_shortcut} took "
        f"the shortcut. Median difference {spread(differences, '.2%')}.",
    )
