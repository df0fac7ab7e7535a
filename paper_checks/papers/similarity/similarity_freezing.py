"""Freezing each lower layer once it has settled."""

from paper_checks.check import Outcome
from paper_checks.shared.digit_runs import SEEDS, accuracies
from paper_checks.shared.wording import interval, seed_range

SOURCE = "Raghu et al. 2017 (freeze training), from a summary; the networks are this project's"
CLAIM = "Freezing the lower layers one after another during training costs little accuracy."
PREDICTION = (
    "Freezing the weights of the lowest three of five layers after 10%, 20% and 30% of the steps "
    "lowers held-out accuracy on the digits by less than 0.5 points, on average over 12 seeds."
)

FROZEN_AT = {"conv1": 40, "conv2": 80, "conv3": 120}  # steps
MOST_POINTS_LOST = 0.5


def measure() -> Outcome:
    never_frozen = accuracies(frozen_at={})
    cost = never_frozen - accuracies(FROZEN_AT)
    cost_if_untrained = never_frozen - accuracies(dict.fromkeys(FROZEN_AT, 0))
    return Outcome(
        cost.mean() < MOST_POINTS_LOST,
        f"It costs {interval(cost, 2)} points of {interval(never_frozen, 2)}% "
        f"({seed_range(SEEDS)}, paired). For scale, never training those layers costs "
        f"{interval(cost_if_untrained, 2)}.",
    )
