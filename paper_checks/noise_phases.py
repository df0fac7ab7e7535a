import numpy as np

from collapsetheory.networks import LinearNoiseModel
from paper_checks._check import Outcome, interval

SOURCE = "Levi et al., arXiv 2210.15764; the formulas are derived in the manual"
CLAIM = (
    "As σ grows, a linear model with a noise node passes through a decoupled, a decay, a catapult "
    "and a divergent phase."
)
PREDICTION = (
    "For v = 0.1, 0.3 and 0.7 and three seeds, every simulated boundary is within 10% of its "
    "formula."
)


def measure():
    models = [LinearNoiseModel(v=v) for v in (0.1, 0.3, 0.7)]
    found = np.array([[m.simulated_boundaries(seed=seed) for m in models] for seed in range(3)])
    worst = np.abs(found / [m.boundaries() for m in models] - 1).max((0, 1))
    parts = [
        f"{name} {interval(found[:, 1, k])} against {sigma:.3f} (worst of all {worst[k]:.1%})"
        for k, (name, sigma) in enumerate(models[1].boundaries()._asdict().items())
    ]
    return Outcome(bool(worst.max() < 0.1), f"At v = 0.3, seeds 0 to 2: {'; '.join(parts)}.")
