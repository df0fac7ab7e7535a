from paper_checks._check import Outcome, interval
from paper_checks._networks import scores, where

SOURCE = "Allen-Zhu and Li (2023), experiments on real images"
CLAIM = "Training the average of several networks directly does no better than training one."
PREDICTION = (
    "The directly trained average gains under a quarter of what the ensemble gains, on average."
)


def measure():
    values = scores("distillation", "test accuracy %")
    direct, ensemble = (
        values[name] - values["teacher, single"]
        for name in ("average trained directly", "teacher, ensemble")
    )
    return Outcome(
        bool(direct.mean() < ensemble.mean() / 4),
        f"It gains {interval(direct, 2)} points, and the ensemble {interval(ensemble, 2)} "
        f"({where('distillation')}).",
    )
