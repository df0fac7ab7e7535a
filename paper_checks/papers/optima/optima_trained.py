"""Every proven optimum, on both sides of each of its thresholds."""

from dataclasses import replace
from typing import Annotated

import numpy as np

import collapsetheory as ct
from collapsetheory._core.arrays import FloatArray
from paper_checks.check import Outcome
from paper_checks.shared.kept_runs import checkpoint

SOURCE = (
    "Tirer and Bruna (2022); Zhou et al. (2022); Zhu et al. (2021); Dang et al. (2023, 2024); "
    "Súkeník, Mondelli and Lampert (2023)"
)
CLAIM = "Each closed form of ct.optimum is the global minimum."
PREDICTION = (
    "For each model, at 0.9 and 1.1 times each threshold and at a quarter of the lowest, the "
    "best of 128 runs from random starts is within 1e-6 of it, and none is over 1e-12 below."
)

UNEQUAL = [12, 6, 2]  # class sizes
MODELS = {
    "orthogonal": ct.DUFM(L=1, K=4, n=3),
    "free bias": ct.DUFM(L=1, K=4, n=3, bias=True),
    "decayed bias": ct.DUFM(L=1, K=4, n=3, bias=True, bias_decay=1),
    "narrow bias": ct.DUFM(L=1, K=4, n=3, bias=True, bias_decay=1, width=2),
    "cross-entropy": ct.DUFM(L=1, K=4, n=3, bias=True, bias_decay=0.1, loss="cross-entropy"),
    "non-negative": ct.DUFM(L=1, K=3, n=UNEQUAL, nonnegative=True, loss="cross-entropy"),
    "class sizes": ct.DUFM(L=1, K=3, n=UNEQUAL),
    "two classes, L = 2": ct.DUFM(L=2, K=2, n=3),
    "two classes, L = 4": ct.DUFM(L=4, K=2, n=3),
    "deep linear": ct.DUFM(L=3, K=3, n=UNEQUAL, activation="linear"),
    "narrow deep linear": ct.DUFM(L=2, K=3, n=UNEQUAL, activation="linear", width=2),
    "deep linear with bias": ct.DUFM(L=2, K=3, n=3, activation="linear", bias=True),
}

MOST_ABOVE = 1e-6  # the optimum, for a problem's best run
MOST_BELOW = 1e-12  # for any run: rounding error

# Deep models have a local minimum for each set of surviving classes, so the starts are of many
# sizes. Each size has its learning rate, as a large start diverges at a high one.
RATE_BY_START_SIZE = {
    3.0: 0.05,
    2.0: 0.05,
    1.5: 0.05,
    1.2: 0.05,
    0.9: 0.2,
    0.75: 0.2,
    0.6: 0.2,
    0.4: 0.2,
}
RUNS_A_SIZE = 16
SEED = 2400
SEEDS_A_SIZE = 1000  # more than its runs use
WIDTH = 16  # unless the model has its own


def around_thresholds(model: ct.DUFM) -> list[ct.DUFM]:
    """Return the model at a light decay, and just below and above each of its thresholds."""
    # A threshold is a mean decay, which is a fixed multiple of the decay that all factors share.
    thresholds = np.array(ct.optimum(model).thresholds) * model.weight_decay / model.mean_decay
    decays = np.hstack([thresholds.min() / 4, 0.9 * thresholds, 1.1 * thresholds])
    return [replace(model, weight_decay=decay, feature_decay=decay) for decay in decays]


def gaps_to_optimum(name: str, model: ct.DUFM) -> Annotated[FloatArray, "decay", "run"]:
    """Return each run's final loss less the closed form's."""
    problems = around_thresholds(model)
    width = model.width or WIDTH
    untrained = ct.train(model, width=width, steps=0, lr=1.0).weights(0)
    zeros = [np.zeros_like(matrix) for matrix in untrained]  # noise around zero is absolute

    losses = []
    for place, (size, lr) in enumerate(RATE_BY_START_SIZE.items()):
        runs = ct.train(
            [p for p in problems for _ in range(RUNS_A_SIZE)],
            width=width,
            steps=30_000,
            lr=lr,
            seed=SEED + place * SEEDS_A_SIZE,
            dtype="float64",
            start=zeros,
            perturbation=size / np.sqrt(width),
            tolerance=1e-11,
            records=2,
            checkpoint=checkpoint(f"optimum-{name}-{size}"),
        )
        losses.append(runs.losses.reshape(len(problems), RUNS_A_SIZE))
    optima = np.array([ct.optimum(p).loss for p in problems])
    gaps: FloatArray = np.hstack(losses) - optima[:, None]
    return gaps


def measure() -> Outcome:
    gaps = {name: gaps_to_optimum(name, model) for name, model in MODELS.items()}
    worst_best_run = {name: table.min(axis=1).max() for name, table in gaps.items()}
    missed = [name for name, gap in worst_best_run.items() if gap >= MOST_ABOVE]
    lowest = min(table.min() for table in gaps.values())
    problems = sum(len(table) for table in gaps.values())
    return Outcome(
        not missed and lowest > -MOST_BELOW,
        f"{problems} problems of {len(MODELS)} models, seeds from {SEED}. The best run is at most "
        f"{max(worst_best_run.values()):.1e} above; the lowest gap is {lowest:.1e}.",
        f"Not reached for: {', '.join(missed)}." if missed else "A run ended below a closed form.",
    )
