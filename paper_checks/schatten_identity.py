"""Training a deep linear factorisation."""

import numpy as np

import collapsetheory as ct
from paper_checks._check import Outcome
from paper_checks._dufm import PAPER, seeds, trained

SOURCE = f"{PAPER}, the Schatten form of the penalty"
CLAIM = "The least Σ‖A_l‖²/2 over m factors of a matrix X is (m/2) Σ σ_i(X)^(2/m)."
PREDICTION = (
    "Linear networks of 3, 4 and 5 factors are trained with one decay, on classes of 1, 3 and 8 "
    "samples. In each of 5 runs the factors' norms match that sum for their product to 1e-6."
)


def measure():
    errors = []
    for m in (3, 4, 5):
        p = ct.DUFM(m - 1, 3, [1, 3, 8], 0.005, activation="linear")
        runs = trained(f"schatten-{m}", p, width=8, runs=5, steps=12_000, lr=0.3, dtype="float64")
        for w in map(runs.weights, range(5)):
            least = m / 2 * ct.schatten_norm(np.linalg.multi_dot(w[::-1]), 2 / m) ** (2 / m)
            errors.append(abs(sum(np.sum(A**2) for A in w) / 2 / least - 1))
    return Outcome(max(errors) < 1e-6, f"Largest relative gap {max(errors):.1e}, on {seeds(runs)}.")
