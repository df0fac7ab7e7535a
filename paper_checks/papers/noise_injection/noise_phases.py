"""The noise levels at which a linear model changes phase, simulated and by formula."""

import numpy as np

from collapsetheory.networks import Boundaries, LinearNoiseModel
from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.wording import interval, seed_range

SOURCE = f"{sources.NOISE_INJECTION}; the formulas are derived in the manual"
CLAIM = (
    "As σ grows, a linear model with a noise node passes through a decoupled, a decay, a catapult "
    "and a divergent phase."
)
PREDICTION = (
    "For v = 0.1, 0.3 and 0.7 and three seeds, every simulated boundary is within 10% of its "
    "formula."
)

SEEDS = range(3)
NOISE_WEIGHTS = (0.1, 0.3, 0.7)  # the model's v
SHOWN = 0.3  # the one whose boundaries are reported
TOLERANCE = 0.1


def measure() -> Outcome:
    simulated, formulas, errors = {}, {}, []
    for weight in NOISE_WEIGHTS:
        model = LinearNoiseModel(v=weight)
        simulated[weight] = np.array([model.simulated_boundaries(seed=seed) for seed in SEEDS])
        formulas[weight] = np.array(model.boundaries())
        errors.append(np.abs(simulated[weight] / formulas[weight] - 1))
    worst = np.vstack(errors).max(axis=0)  # of each boundary

    parts = [
        f"{name} {interval(simulated[SHOWN][:, place])} against {formulas[SHOWN][place]:.3f} "
        f"(worst of all {worst[place]:.1%})"
        for place, name in enumerate(Boundaries._fields)
    ]
    return Outcome(
        worst.max() < TOLERANCE, f"At v = {SHOWN}, {seed_range(SEEDS)}: {'; '.join(parts)}."
    )
