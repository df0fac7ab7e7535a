"""A dense network with a noise node, against the same network with other regularisers."""

from paper_checks.check import Outcome
from paper_checks.shared.image_runs import NOISE

AGAINST_NONE = [("dense, noise node", "dense, none")]
AGAINST_OTHERS = [("dense, noise node", "dense, L2"), ("dense, noise node", "dense, dropout")]

PREDICTION = (
    "The gain over no regulariser has a 95% interval above 0. L2 and dropout are for comparison."
)


def beats_no_regulariser(measure: str) -> Outcome:
    """Judge `PREDICTION`, on one measure of robustness."""
    gain = NOISE.gains(measure, AGAINST_NONE)
    comparison = NOISE.gains(measure, AGAINST_OTHERS)
    return Outcome(
        gain.are_clear, f"{gain.text}. For comparison, {comparison.text} ({NOISE.setting})."
    )
