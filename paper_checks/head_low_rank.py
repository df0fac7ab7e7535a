from paper_checks._check import Outcome
from paper_checks._networks import head_ranks

SOURCE = "Súkeník, Mondelli and Lampert (2024), experiments on real images"
CLAIM = (
    "Under DUFM-like regularisation, the head of a ResNet-20 collapses within classes, to class "
    "means of low rank."
)
PREDICTION = (
    "In every seed, the class means before each ReLU of the head have rank below K = 10 (singular "
    "values above 1% of the largest), and every head layer has DNC1 below 0.01."
)


def measure():
    return Outcome(*head_ranks("DUFM-like"))
