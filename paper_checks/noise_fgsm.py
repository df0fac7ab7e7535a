from paper_checks._check import Outcome
from paper_checks._networks import node_gain

SOURCE = "Levi et al., arXiv 2210.15764"
CLAIM = "A noise injection node makes a network more robust to the FGSM attack."
PREDICTION = (
    "The gain over no regulariser has a 95% interval above 0. L2 and dropout are for comparison."
)


def measure():
    return Outcome(*node_gain("FGSM %"))
