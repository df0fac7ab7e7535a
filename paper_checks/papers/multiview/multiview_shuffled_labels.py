"""A control: soft labels of the wrong samples."""

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.multiview_controls import SEEDS, SETTING, errors_of
from paper_checks.shared.wording import interval, seed_range

SOURCE = sources.MULTIVIEW
CLAIM = (
    "Dark knowledge is about the sample: the ensemble's soft labels, exchanged among the samples "
    "of each class, do not transfer its accuracy."
)
PREDICTION = "The student's total error stays above 0.26 mu."

SELF_DISTILLED_ERROR = 0.26  # in mu: the most that even a single teacher leaves


def measure() -> Outcome:
    single_view, multi_view = errors_of("shuffled")
    on_labels = errors_of("single").single_view
    total_over_mu = single_view + multi_view * (1 - SETTING.mu) / SETTING.mu
    return Outcome(
        total_over_mu.mean() > SELF_DISTILLED_ERROR,
        f"total error {interval(total_over_mu, 2)} mu: single-view error {interval(single_view)} "
        f"(on labels alone {interval(on_labels)}), multi-view error {interval(multi_view, 4)}; "
        f"{seed_range(SEEDS)}",
    )
