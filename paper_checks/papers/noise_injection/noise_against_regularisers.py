"""Accuracy on noisy inputs, against the usual regularisers."""

from paper_checks.check import Outcome
from paper_checks.papers.noise_injection._node_gains import AGAINST_OTHERS
from paper_checks.shared import sources
from paper_checks.shared.image_runs import NOISE

SOURCE = sources.NOISE_INJECTION
CLAIM = "On unstructured noise, a noise injection node does better than L2 and dropout."
PREDICTION = (
    "Under Gaussian noise of 3 pixel standard deviations, with four strengths tried for each "
    "method, both gains have a 95% interval above 0."
)


def measure() -> Outcome:
    return NOISE.outcome_of_gains("heavy noise %", AGAINST_OTHERS)
