"""The class size at which a minority class vanishes."""

import numpy as np

import collapsetheory as ct
from paper_checks._check import Outcome
from paper_checks._dufm import trained

SEED = 2200
SOURCE = "Dang et al. (2023, 2024)"
CLAIM = (
    "At L = 1 a class vanishes if its size is at most N²λ_Hλ_W, times K/(K-1) under cross-entropy."
)
PREDICTION = (
    "Beside two classes of 40, at decay 0.03, a third class of 3 to 14 samples has a trained mean "
    "under 1e-3 of theirs at exactly the sizes that the formula gives, for both losses."
)


def measure():
    holds, words, sizes = True, [], np.arange(3, 15)
    for loss, factor in (("squared", 1), ("cross-entropy", 3 / 2)):
        gone = []
        for n in sizes:
            p = ct.DUFM(1, 3, [40, 40, n], 0.03, loss=loss, nonnegative=loss != "squared")
            # With H >= 0, a run can lose a class for good when the others claim every neuron.
            options = {"width": 32, "runs": 10, "steps": 10_000, "lr": 4.0, "records": 2}
            runs = trained(f"minority-{loss}-{n}", p, seed=SEED, dtype="float64", **options)
            w = runs.weights(runs.best)
            lengths = np.linalg.norm(p.class_means(w[0]), axis=0)
            gone.append(lengths[2] < 1e-3 * lengths[0])
        predicted = sizes <= factor * ((80 + sizes) * 0.03) ** 2
        holds &= (predicted == gone).all()
        words.append(
            f"{loss}: vanishes at {sizes[gone].tolist()}, predicted {sizes[predicted].tolist()}"
        )
    return Outcome(holds, f"The best of 10 runs from seed {SEED}. {'; '.join(words)}.")
