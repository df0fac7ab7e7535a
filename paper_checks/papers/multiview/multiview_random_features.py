"""A contrast: frozen random features."""

import numpy as np

from collapsetheory.multiview import Setting, random_feature_errors
from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.multiview_controls import SEEDS
from paper_checks.shared.wording import interval, seed_range

SOURCE = sources.MULTIVIEW
CLAIM = (
    "With random features, training the average directly is at least as good as the ensemble, and"
    " distillation does not transfer the ensemble's gain."
)
PREDICTION = (
    "For 8 linear models on 20 frozen ReLU neurons each: the ensemble removes over half of one "
    "model's error; direct training is no worse, to a tenth of that gain; students get under a "
    "quarter of it."
)

LEARNERS = ("single", "ensemble", "directly", "distilled")


def measure() -> Outcome:
    setting = Setting(neurons=1, init_scale=100, members=8)
    results = [random_feature_errors(setting, seed=seed) for seed in SEEDS]
    errors = {
        learner: np.array([result[learner] for result in results]) / setting.mu
        for learner in LEARNERS
    }
    mean = {learner: by_seed.mean() for learner, by_seed in errors.items()}
    gain = mean["single"] - mean["ensemble"]
    ensemble_helps = gain > mean["single"] / 2
    direct_is_as_good = mean["directly"] <= mean["ensemble"] + gain / 10
    students_miss_it = mean["single"] - mean["distilled"] < gain / 4

    listed = ", ".join(f"{learner} {interval(by_seed)}" for learner, by_seed in errors.items())
    return Outcome(
        ensemble_helps and direct_is_as_good and students_miss_it,
        f"total error over mu: {listed}; {seed_range(SEEDS)}",
    )
