"""A control: soft labels of the wrong samples."""

from paper_checks import estimates
from paper_checks.check import Measurement
from paper_checks.shared import history, multiview_controls, sources
from paper_checks.shared.multiview_controls import SEEDS, SETTING, errors_of
from paper_checks.shared.wording import interval, seed_range
from paper_checks.verdicts import above

SOURCE = sources.MULTIVIEW_CONTROL
CLAIM = (
    "Dark knowledge is about the sample: the ensemble's soft labels, exchanged among the samples "
    "of each class, teach worse than a single model's."
)
SETUP = f"{multiview_controls.SETUP} A single teacher leaves at most 0.26 μ."
PREDICTIONS = {"The student's test error, in μ": above(0.26)}
AFTER_A_MISS = history.NO_MISS
TUNING = history.MULTIVIEW_TUNING
CAUSE = (
    "The labels lift a class's losing view far above its weights on other features, so even a push "
    "on random samples teaches that view first. On a tuning seed, with those weights put back to "
    "initial values, exchanged soft labels left an error of 0.49, and true ones of 0.15."
)


def measure() -> Measurement:
    single_view, multi_view = errors_of("shuffled")
    on_labels = errors_of("single").single_view
    total_over_mu = single_view + multi_view * (1 - SETTING.mu) / SETTING.mu
    return Measurement(
        [estimates.mean(total_over_mu, 2)],
        seed_range(SEEDS),
        f"The single-view error is {interval(single_view)}, and {interval(on_labels)} on labels "
        f"alone. The multi-view error is {interval(multi_view, 4)}.",
    )
