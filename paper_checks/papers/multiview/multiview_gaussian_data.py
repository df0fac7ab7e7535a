"""A contrast: data without views."""

import numpy as np

from collapsetheory.multiview import Setting, gaussian_errors
from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.multiview_controls import SEEDS
from paper_checks.shared.wording import interval, seed_range

SOURCE = sources.MULTIVIEW
CLAIM = "On Gaussian inputs, and on a mixture of Gaussians, an ensemble gains nothing in accuracy."
PREDICTION = (
    "On each, 8 networks together gain under 1 point of accuracy, which is under a tenth of one "
    "network's error."
)

MOST_POINTS_GAINED = 1
MOST_SHARE_OF_ERROR = 0.1


def measure() -> Outcome:
    setting = Setting(classes=10, neurons=16, members=8)
    verdicts, parts = [], []
    for kind in ("linear", "mixture"):
        results = [gaussian_errors(setting, kind, seed=seed) for seed in SEEDS]
        single = 100 * np.array([result["single"] for result in results])
        ensemble = 100 * np.array([result["ensemble"] for result in results])
        gain = single - ensemble
        verdicts.append(gain.mean() < min(MOST_POINTS_GAINED, MOST_SHARE_OF_ERROR * single.mean()))
        parts.append(f"{kind}: error {interval(single, 1)}%, gain {interval(gain, 2)} points")
    return Outcome(all(verdicts), f"{'; '.join(parts)}; {seed_range(SEEDS)}")
