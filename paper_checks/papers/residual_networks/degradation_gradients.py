"""The gradient's norm in each convolution of a deep plain network."""

import numpy as np

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.image_runs import DEGRADATION
from paper_checks.shared.wording import interval

SOURCE = f"{sources.RESIDUAL_NETWORKS}, section 4.1"
CLAIM = "Vanishing gradients are not the cause of degradation."
PREDICTION = (
    "In plain-56, before and after training and in every seed, no convolution's gradient norm is "
    "below a tenth of the last convolution's."
)
CAUSE = (
    "It fails only after training. At the start the gradients do not vanish: they explode towards "
    "the input. That inflates the first layers' weights to many times the residual network's, "
    "and under BatchNorm a layer's gradient falls in proportion as its weights grow."
)

LEAST_RATIO = 0.1  # to the last convolution's


def measure() -> Outcome:
    curves = DEGRADATION.result.curves["plain-56"]
    verdicts, parts = [], []
    for when, curve in (("Before", "first gradients"), ("After", "last gradients")):
        norms = curves[curve]  # by seed and convolution
        ratios = norms / norms[:, -1:]
        verdicts.append(ratios.min() >= LEAST_RATIO)
        parts.append(
            f"{when} training, the least ratio is {ratios.min():.2f}, and log₁₀ of the first "
            f"layer's is {interval(np.log10(ratios[:, 0]), 1)}"
        )
    return Outcome(all(verdicts), f"{'. '.join(parts)} ({DEGRADATION.setting}).", CAUSE)
