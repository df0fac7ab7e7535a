"""Test error against depth, with shortcuts."""

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.image_runs import DEGRADATION

SOURCE = f"{sources.RESIDUAL_NETWORKS}, Table 6"
CLAIM = "A deeper residual network has a lower test error."
PREDICTION = "ResNet-20's test error less ResNet-56's has a 95% interval above 0."
CAUSE = (
    "After 800 steps on small images the deeper residual network is slightly behind, in training "
    "error too. The paper trains for 64,000 steps; whether that reverses the sign here is "
    "untested."
)


def measure() -> Outcome:
    return DEGRADATION.outcome_of_gains("test error %", [("residual-20", "residual-56")], CAUSE)
