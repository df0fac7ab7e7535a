from paper_checks._check import Outcome
from paper_checks._networks import gains, where

SOURCE = "Levi et al., arXiv 2210.15764"
CLAIM = "On unstructured noise, a noise injection node does better than L2 and dropout."
PREDICTION = (
    "Under Gaussian noise of 3 pixel standard deviations, with four strengths tried for each "
    "method, both gains have a 95% interval above 0."
)


def measure():
    pairs = [("dense, noise node", "dense, L2"), ("dense, noise node", "dense, dropout")]
    holds, text = gains("noise", "heavy noise %", pairs)
    return Outcome(holds, f"{text} ({where('noise')}).")
