"""Accuracy on noisy inputs, against no regulariser."""

from paper_checks.check import Outcome
from paper_checks.papers.noise_injection._node_gains import AGAINST_NONE
from paper_checks.shared import sources
from paper_checks.shared.image_runs import NOISE

SOURCE = sources.NOISE_INJECTION
CLAIM = "A noise injection node makes a network more accurate on noisy inputs than no regulariser."
PREDICTION = (
    "Under Gaussian noise of 3 pixel standard deviations, the gain over a network with a tuned "
    "learning rate has a 95% interval above 0."
)


def measure() -> Outcome:
    return NOISE.outcome_of_gains("heavy noise %", AGAINST_NONE)
