import numpy as np

from paper_checks._check import Outcome, interval
from paper_checks._similarity import pairs

SOURCE = "Kornblith et al. 2019, as recalled; the networks and the data are this project's"
CLAIM = "In two networks trained from different seeds, CKA matches each layer to its counterpart."
PREDICTION = (
    "For six pairs of five-layer networks on the digits, at least 90% of the layers have their "
    "highest debiased CKA, on held-out images, with the same layer of the other. Chance is 20%."
)


def measure():
    matrices = np.array([pair["cka"] for pair in pairs()])
    same = np.eye(matrices.shape[1], dtype=bool)
    best = np.hstack([matrices.argmax(axis) - np.arange(len(same)) for axis in (1, 2)])
    return Outcome(
        np.mean(best == 0) >= 0.9,
        f"{np.sum(best == 0)} of {best.size} layers (seeds 0 to 11), and no best match is more than "
        f"{np.abs(best).max()} layer away. CKA is {interval(matrices[:, same].mean(1))} between "
        f"counterparts and {interval(matrices[:, ~same].mean(1))} between other layers.",
        "Adjacent layers of so shallow a network differ about as little as two seeds do.",
    )
