from paper_checks._check import Outcome, interval
from paper_checks._networks import clearly_positive, scores, where

SOURCE = "Allen-Zhu and Li (2023), experiments on real images"
CLAIM = (
    "A middle layer holds several views: with most of its channels removed, single networks lose "
    "little accuracy, and their ensemble loses almost none."
)
PREDICTION = (
    "With a quarter of the channels, single networks lose under 5 points on average, and their "
    "ensemble under 1 point and clearly less than they do (95% interval)."
)


def measure():
    values = scores("distillation", "test accuracy %")
    single, ensemble = (
        values[f"all channels, {kind}"] - values[f"few channels, {kind}"]
        for kind in ("single", "ensemble")
    )
    return Outcome(
        bool(single.mean() < 5 and ensemble.mean() < 1 and clearly_positive(single - ensemble)),
        f"Single networks lose {interval(single, 2)} points, and the ensemble "
        f"{interval(ensemble, 2)} ({where('distillation')}).",
    )
