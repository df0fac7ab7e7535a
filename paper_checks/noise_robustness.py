from paper_checks._check import Outcome
from paper_checks._networks import gains, where

SOURCE = "Levi et al., arXiv 2210.15764"
CLAIM = "A noise injection node makes a network more accurate on noisy inputs than no regulariser."
PREDICTION = (
    "Under Gaussian noise of 3 pixel standard deviations, the gain over a network with a tuned "
    "learning rate has a 95% interval above 0."
)


def measure():
    pairs = [("dense, noise node", "dense, none")]
    holds, text = gains("noise", "heavy noise %", pairs)
    return Outcome(holds, f"{text} ({where('noise')}).")
