"""The rank of the hidden class means."""

from paper_checks._check import Outcome
from paper_checks._dufm import PAPER, figure2, seeds, spread

SOURCE = f"{PAPER}, Figure 2"
CLAIM = "In that setting the hidden layers have rank 5 to 8, where DNC has 10."
PREDICTION = "In at least 9 of 10 runs, the ranks of layers 1 to 3 all lie from 5 to 8."


def measure():
    runs = figure2()
    hidden = runs.ranks[:, :3]
    inside = ((hidden >= 5) & (hidden <= 8)).all(1).sum()
    layers = ", ".join(spread(column, "g") for column in hidden.T)
    return Outcome(
        inside >= 9,
        f"{inside} of 10 runs on {seeds(runs)}. Median ranks of layers 1 to 3: {layers}.",
        "A rank counts singular values above 1e-3 of the largest. Layer 1 is in the range, and the "
        "ReLUs after it add small singular values.",
    )
