"""Training new last stages on a few of a middle layer's channels."""

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.image_runs import DISTILLATION, clearly_positive
from paper_checks.shared.wording import interval

SOURCE = sources.ENSEMBLES_ON_IMAGES
CLAIM = (
    "A middle layer holds several views: with most of its channels removed, single networks lose "
    "little accuracy, and their ensemble loses almost none."
)
PREDICTION = (
    "With a quarter of the channels, single networks lose under 5 points on average, and their "
    "ensemble under 1 point and clearly less than they do (95% interval)."
)

# Points of accuracy.
MOST_LOST_ALONE = 5
MOST_LOST_TOGETHER = 1


def measure() -> Outcome:
    accuracy = DISTILLATION.scores("test accuracy %")
    lost_alone = accuracy["all channels, single"] - accuracy["few channels, single"]
    lost_together = accuracy["all channels, ensemble"] - accuracy["few channels, ensemble"]
    holds = (
        lost_alone.mean() < MOST_LOST_ALONE
        and lost_together.mean() < MOST_LOST_TOGETHER
        and clearly_positive(lost_alone - lost_together)
    )
    return Outcome(
        holds,
        f"Single networks lose {interval(lost_alone, 2)} points, and the ensemble "
        f"{interval(lost_together, 2)} ({DISTILLATION.setting}).",
    )
