"""A contrast: data without views."""

import numpy as np

from collapsetheory.multiview import Setting, gaussian_errors
from paper_checks import _multiview as runs
from paper_checks._check import Outcome, interval

SOURCE = runs.SOURCE
CLAIM = "On Gaussian inputs, and on a mixture of Gaussians, an ensemble gains nothing in accuracy."
PREDICTION = (
    "On each, 8 networks together gain under 1 point of accuracy, which is under a tenth of one "
    "network's error."
)


def measure():
    setting, holds, parts = Setting(classes=10, neurons=16, members=8), True, []
    for kind in ("linear", "mixture"):
        rows = [gaussian_errors(setting, kind, seed=seed) for seed in runs.SEEDS]
        single, ensemble = 100 * np.array([[row["single"], row["ensemble"]] for row in rows]).T
        gain = single - ensemble
        holds &= bool(gain.mean() < min(1, single.mean() / 10))
        parts.append(f"{kind}: error {interval(single, 1)}%, gain {interval(gain, 2)} points")
    return Outcome(holds, "; ".join([*parts, runs.seeds()]))
