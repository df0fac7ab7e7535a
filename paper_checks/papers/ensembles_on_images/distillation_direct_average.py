"""Training an ensemble's members together, on the loss of their average."""

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.image_runs import DISTILLATION
from paper_checks.shared.wording import interval

SOURCE = sources.ENSEMBLES_ON_IMAGES
CLAIM = "Training the average of several networks directly does no better than training one."
PREDICTION = (
    "The directly trained average gains under a quarter of what the ensemble gains, on average."
)


def measure() -> Outcome:
    accuracy = DISTILLATION.scores("test accuracy %")
    direct_gain = accuracy["average trained directly"] - accuracy["teacher, single"]
    ensemble_gain = accuracy["teacher, ensemble"] - accuracy["teacher, single"]
    return Outcome(
        direct_gain.mean() < ensemble_gain.mean() / 4,
        f"It gains {interval(direct_gain, 2)} points, and the ensemble "
        f"{interval(ensemble_gain, 2)} ({DISTILLATION.setting}).",
    )
