"""The file of training runs, and how its earlier versions are read."""

import numpy as np

from collapsetheory._core.archive import Content, FileFormat
from collapsetheory.solvers.objective import columns
from collapsetheory.theory import DUFM


def _from_version_1(content: Content) -> Content:
    """Version 1 had fixed rates alone, no test of stationarity, and layouts implied by strays."""
    rates = np.array(content["plan"]["rates"])
    count = len(rates)
    p = DUFM(**content["plan"]["problems"][0])
    layouts = np.tile(np.arange(p.N), (count, 1))
    merged = content["merged_at"] >= 0
    layouts[merged] = columns.with_strays(p, content["strays"][merged])
    layouts[content["collapsed_at"] >= 0] = p.labels
    history = content["history"]
    recorded_rates = np.where(np.isnan(history["fit"]), np.nan, rates[:, None])
    return content | {
        "first_version": 1,
        "history": history | {"rate": recorded_rates},
        "columns": layouts,
        "rates": rates,
        "taken_back": np.zeros(count, int),
        "polished_at": np.full(count, -1),
        "residuals": np.full(count, np.nan),
        "caution": np.ones(count),
        "clock": np.zeros(count),
        "next_test": np.zeros(count, int),
        "awaits_test": np.zeros(count, bool),
    }


# In version 3 a problem may have shortcuts, LayerNorm, hidden biases, a leaky ReLU or smoothing. An
# earlier one names none of them, which states the plain model, so it needs no change.
RUNS_FORMAT = FileFormat("training runs", 3, migrations={1: _from_version_1})
