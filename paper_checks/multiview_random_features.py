"""A contrast: frozen random features."""

import numpy as np

from collapsetheory.multiview import Setting, random_feature_errors
from paper_checks import _multiview as runs
from paper_checks._check import Outcome, interval

SOURCE = runs.SOURCE
CLAIM = (
    "With random features, training the average directly is at least as good as the ensemble, and"
    " distillation does not transfer the ensemble's gain."
)
PREDICTION = (
    "For 8 linear models on 20 frozen ReLU neurons each: the ensemble removes over half of one "
    "model's error; direct training is no worse, to a tenth of that gain; students get under a "
    "quarter of it."
)


def measure():
    setting = Setting(neurons=1, init_scale=100, members=8)
    rows = [random_feature_errors(setting, seed=seed) for seed in runs.SEEDS]
    errors = {name: np.array([row[name] for row in rows]) / setting.mu for name in rows[0]}
    single, ensemble, directly, distilled = (values.mean() for values in errors.values())
    gain = single - ensemble
    parts = ", ".join(f"{name} {interval(values)}" for name, values in errors.items())
    return Outcome(
        bool(
            gain > single / 2 and directly <= ensemble + gain / 10 and single - distilled < gain / 4
        ),
        f"total error over mu: {parts}; {runs.seeds()}",
    )
