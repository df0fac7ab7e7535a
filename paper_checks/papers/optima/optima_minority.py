"""The class size at which a minority class vanishes."""

from typing import Literal, TypeAlias

import numpy as np

import collapsetheory as ct
from paper_checks.check import Outcome
from paper_checks.shared.kept_runs import checkpoint

SOURCE = "Dang et al. (2023, 2024)"
CLAIM = (
    "At L = 1 a class vanishes if its size is at most N²λ_Hλ_W, times K/(K-1) under cross-entropy."
)
PREDICTION = (
    "Beside two classes of 40, at decay 0.03, a third class of 3 to 14 samples has a trained mean "
    "under 1e-3 of theirs at exactly the sizes that the formula gives, for both losses."
)

Loss: TypeAlias = Literal["squared", "cross-entropy"]

LOSSES: tuple[Loss, ...] = ("squared", "cross-entropy")
SEED = 2200
STARTS = 10  # with H >= 0, a run can lose a class for good when the others claim every neuron
K = 3
MAJORITY_SIZE = 40
MINORITY_SIZES = range(3, 15)
DECAY = 0.03
VANISHED = 1e-3  # of a majority class's mean


def problem(loss: Loss, size: int) -> ct.DUFM:
    """Return the model that the claim is about: under cross-entropy, it has H >= 0."""
    sizes = [MAJORITY_SIZE, MAJORITY_SIZE, size]
    is_cross_entropy = loss == "cross-entropy"
    return ct.DUFM(L=1, K=K, n=sizes, weight_decay=DECAY, loss=loss, nonnegative=is_cross_entropy)


def vanishes_in_theory(loss: Loss, size: int) -> bool:
    factor = K / (K - 1) if loss == "cross-entropy" else 1
    return size <= factor * (problem(loss, size).N * DECAY) ** 2


def vanishes_in_training(loss: Loss, size: int) -> bool:
    p = problem(loss, size)
    runs = ct.train(
        p,
        width=32,
        runs=STARTS,
        steps=10_000,
        lr=4.0,
        seed=SEED,
        dtype="float64",
        records=2,
        checkpoint=checkpoint(f"minority-{loss}-{size}"),
    )
    H1, _ = runs.weights(runs.best)
    majority, _, minority = np.linalg.norm(p.class_means(H1), axis=0)
    return bool(minority < VANISHED * majority)


def measure() -> Outcome:
    verdicts, parts = [], []
    for loss in LOSSES:
        found = [size for size in MINORITY_SIZES if vanishes_in_training(loss, size)]
        predicted = [size for size in MINORITY_SIZES if vanishes_in_theory(loss, size)]
        verdicts.append(found == predicted)
        parts.append(f"{loss}: vanishes at {found}, predicted {predicted}")
    return Outcome(
        all(verdicts), f"The best of {STARTS} runs from seed {SEED}. {'; '.join(parts)}."
    )
