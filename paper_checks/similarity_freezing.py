import numpy as np

from paper_checks._check import Outcome, interval
from paper_checks._similarity import seeds

SOURCE = "Raghu et al. 2017 (freeze training), from a summary; the networks are this project's"
CLAIM = "Freezing the lower layers one after another during training costs little accuracy."
PREDICTION = (
    "Freezing the weights of the lowest three of five layers after 10%, 20% and 30% of the steps "
    "lowers held-out accuracy on the digits by less than 0.5 points, on average over 12 seeds."
)


def measure():
    full, frozen, untrained = (
        np.array([seed[name] for seed in seeds()])
        for name in ("accuracy", "frozen", "never_trained")
    )
    return Outcome(
        np.mean(full - frozen) < 0.5,
        f"It costs {interval(full - frozen, 2)} points of {interval(full, 2)}% (seeds 0 to 11, "
        f"paired). For scale, never training those layers costs {interval(full - untrained, 2)}.",
    )
