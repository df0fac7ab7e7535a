"""Within-class collapse, measured on every sample."""

from paper_checks._check import Outcome
from paper_checks._dufm import PAPER, figure2, seeds, spread

SOURCE = f"{PAPER}, Figure 2"
CLAIM = "In that setting the within-class variance vanishes in every layer."
PREDICTION = "In at least 9 of 10 runs, the final DNC1 is below 1e-4 in every layer."


def measure():
    runs = figure2()
    worst = runs.history.dnc1[:, -1].max(1)
    return Outcome(
        (worst < 1e-4).sum() >= 9,
        f"{(worst < 1e-4).sum()} of 10 runs on {seeds(runs)}. "
        f"Worst layer: median {spread(worst, '.1e')}.",
        "In the other runs a few samples stay apart from their class; see uncollapsed_minima.",
    )
