"""Every proven optimum, on both sides of each of its thresholds."""

from dataclasses import replace

import numpy as np

import collapsetheory as ct
from paper_checks._check import Outcome
from paper_checks._dufm import trained

SOURCE = (
    "Tirer and Bruna (2022); Zhou et al. (2022); Zhu et al. (2021); Dang et al. (2023, 2024); "
    "Súkeník, Mondelli and Lampert (2023)"
)
CLAIM = "Each closed form of ct.optimum is the global minimum."
PREDICTION = (
    "For each model, at 0.9 and 1.1 times each threshold and at a quarter of the lowest, the "
    "best of 128 runs from random starts is within 1e-6 of it, and none is over 1e-12 below."
)
SEED = 2400
CE, SIZES = {"loss": "cross-entropy"}, [12, 6, 2]
MODELS = {
    "orthogonal": ct.DUFM(1, 4, 3),
    "free bias": ct.DUFM(1, 4, 3, bias=True),
    "decayed bias": ct.DUFM(1, 4, 3, bias=True, bias_decay=1),
    "narrow bias": ct.DUFM(1, 4, 3, bias=True, bias_decay=1, width=2),
    "cross-entropy": ct.DUFM(1, 4, 3, bias=True, bias_decay=0.1, **CE),
    "non-negative": ct.DUFM(1, 3, SIZES, nonnegative=True, **CE),
    "class sizes": ct.DUFM(1, 3, SIZES),
    "two classes, L = 2": ct.DUFM(2, 2, 3),
    "two classes, L = 4": ct.DUFM(4, 2, 3),
    "deep linear": ct.DUFM(3, 3, SIZES, activation="linear"),
    "narrow deep linear": ct.DUFM(2, 3, SIZES, activation="linear", width=2),
    "deep linear with bias": ct.DUFM(2, 3, 3, activation="linear", bias=True),
}
STARTS, SIZES_OF_START = 128, (3.0, 2.0, 1.5, 1.2, 0.9, 0.75, 0.6, 0.4)


def gaps(name, model):
    """Each run's loss minus the optimum: one row for each decay.

    Deep models have a local minimum for each set of surviving classes, so the starts are of many
    sizes.
    """
    thresholds = np.array(ct.optimum(model).thresholds) * model.weight_decay / model.mean_decay
    decays = [thresholds.min() / 4, *0.9 * thresholds, *1.1 * thresholds]
    problems = [replace(model, weight_decay=x, feature_decay=x) for x in decays]
    width, found = model.width or 16, []
    for batch, size in enumerate(SIZES_OF_START):
        zeros = [0 * x for x in ct.train(model, width, steps=0, lr=0.5).weights(0)]
        options = {"start": zeros, "perturbation": size / np.sqrt(width)}
        runs = trained(
            f"optimum-{name}-{size}",
            [p for p in problems for _ in range(STARTS // len(SIZES_OF_START))],
            **{
                "width": width,
                "steps": 30_000,
                "lr": 0.05 if size > 1 else 0.2,
                "tolerance": 1e-11,
                "records": 2,
            },
            seed=SEED + 1000 * batch,
            dtype="float64",
            **options,
        )
        found.append(runs.losses.reshape(len(problems), -1))
    return np.hstack(found) - [[ct.optimum(p).loss] for p in problems]


def measure():
    found = {name: gaps(name, model) for name, model in MODELS.items()}
    worst = {name: table.min(1).max() for name, table in found.items()}
    lowest = min(table.min() for table in found.values())
    missed = [name for name, gap in worst.items() if gap >= 1e-6]
    return Outcome(
        not missed and lowest > -1e-12,
        f"{sum(map(len, found.values()))} problems of {len(MODELS)} models, seeds from {SEED}. The "
        f"best run is at most {max(worst.values()):.1e} above; the lowest gap is {lowest:.1e}.",
        f"Not reached for: {', '.join(missed)}.",
    )
