"""Training error against depth, with and without shortcuts."""

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.image_runs import DEGRADATION, clearly_positive
from paper_checks.shared.wording import interval

SOURCE = f"{sources.RESIDUAL_NETWORKS}, Figure 6"
CLAIM = (
    "A deeper plain network has a higher training error, and a deeper residual network does not."
)
PREDICTION = (
    "From depth 20 to 56, the plain network's training error rises by over 5 points in every "
    "seed, with a 95% interval above 0. The residual network's mean rise is under a fifth of "
    "that."
)

LEAST_PLAIN_RISE = 5  # points
MOST_RESIDUAL_SHARE = 0.2  # of that rise


def measure() -> Outcome:
    errors = DEGRADATION.scores("training error %")
    plain_rise = errors["plain-56"] - errors["plain-20"]
    residual_rise = errors["residual-56"] - errors["residual-20"]
    holds = (
        plain_rise.min() > LEAST_PLAIN_RISE
        and clearly_positive(plain_rise)
        and residual_rise.mean() < MOST_RESIDUAL_SHARE * plain_rise.mean()
    )
    levels = ", ".join(f"{model} {interval(by_seed, 1)}" for model, by_seed in errors.items())
    return Outcome(
        holds,
        f"Plain {interval(plain_rise, 1)} points, residual {interval(residual_rise, 1)}. "
        f"Training errors in %: {levels} ({DEGRADATION.setting}).",
    )
