"""A contrast: data without views."""

import numpy as np

from collapsetheory.multiview import Setting, gaussian_errors
from paper_checks import estimates
from paper_checks.check import Measurement
from paper_checks.shared import history, margins, sources
from paper_checks.shared.multiview_controls import SEEDS
from paper_checks.shared.wording import interval, seed_range
from paper_checks.verdicts import at_most

SOURCE = sources.MULTIVIEW
CLAIM = "On Gaussian inputs, and on a mixture of Gaussians, an ensemble gains nothing in accuracy."
SETUP = (
    "Eight networks of 16 neurons a class learn 10 classes. Gaussian inputs are labelled by a "
    "linear rule."
)
PREDICTIONS = {
    "Points of test accuracy gained on Gaussian inputs": at_most(margins.ACCURACY),
    "Points gained on the mixture": at_most(margins.ACCURACY),
}
AFTER_A_MISS = history.NO_MISS
TUNING = (
    f"{history.MULTIVIEW_TUNING} So was a margin of 1 point, under which the claim would hold. The "
    f"margin of {margins.ACCURACY} was set when the measurement was known."
)
CAUSE = (
    "The ensemble's gain is small but clear: it removes about a twentieth of one network's error "
    "on Gaussian inputs. Our networks and data are not the paper's, and we have not found which "
    "difference matters."
)


def measure() -> Measurement:
    setting = Setting(classes=10, neurons=16, members=8, init_scale=0.012)
    gains, errors = [], []
    for kind in ("linear", "mixture"):
        results = [gaussian_errors(setting, kind, seed=seed) for seed in SEEDS]
        single = 100 * np.array([result["single"] for result in results])
        ensemble = 100 * np.array([result["ensemble"] for result in results])
        gains.append(estimates.mean(single - ensemble, 2))
        errors.append(f"{interval(single, 1)}%")
    return Measurement(gains, seed_range(SEEDS), f"One network errs on {' and '.join(errors)}.")
