from paper_checks._check import Outcome, interval
from paper_checks._networks import clearly_positive, scores, where

SOURCE = "He, Zhang, Ren and Sun (2016), Figure 6"
CLAIM = (
    "A deeper plain network has a higher training error, and a deeper residual network does not."
)
PREDICTION = (
    "From depth 20 to 56, the plain network's training error rises by over 5 points in every "
    "seed, with a 95% interval above 0. The residual network's mean rise is under a fifth of "
    "that."
)


def measure():
    errors = scores("degradation", "training error %")
    plain, residual = (
        errors[f"{kind}-56"] - errors[f"{kind}-20"] for kind in ("plain", "residual")
    )
    levels = ", ".join(f"{name} {interval(values, 1)}" for name, values in errors.items())
    return Outcome(
        bool(plain.min() > 5 and clearly_positive(plain) and residual.mean() < plain.mean() / 5),
        f"Plain {interval(plain, 1)} points, residual {interval(residual, 1)}. Training errors in "
        f"%: {levels} ({where('degradation')}).",
    )
