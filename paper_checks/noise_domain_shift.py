from paper_checks._check import Outcome
from paper_checks._networks import gains, where

SOURCE = "Levi et al., arXiv 2210.15764"
CLAIM = "A noise injection node makes a network more robust to a domain shift."
PREDICTION = (
    "The gain over no regulariser has a 95% interval above 0. L2 and dropout are for comparison."
)


def measure():
    node = "dense, noise node"
    holds, text = gains("noise", "domain shift %", [(node, "dense, none")])
    _, others = gains("noise", "domain shift %", [(node, "dense, L2"), (node, "dense, dropout")])
    return Outcome(holds, f"{text}. For comparison, {others} ({where('noise')}).")
