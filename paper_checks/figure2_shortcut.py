"""Training with and without the class-mean shortcut."""

import numpy as np

from paper_checks._check import Outcome
from paper_checks._dufm import OURS, figure2, seeds, spread

SOURCE = OURS
CLAIM = "Going on with class means after collapse does not change where a run ends."
PREDICTION = "At Figure 2's setting, final losses agree within 0.5% for at least 9 of 10 seeds."


def measure():
    full, short = figure2(), figure2(shortcut=True)
    gaps, taken = np.abs(short.losses / full.losses - 1), (short.collapsed_at >= 0).sum()
    return Outcome(
        (gaps < 0.005).sum() >= 9,
        f"{(gaps < 0.005).sum()} of 10 on {seeds(full)}, of which {taken} took the shortcut. "
        f"Median difference {spread(gaps, '.2%')}.",
    )
