"""Training with a last bias and unequal classes, against the best known solution and the bound."""

from contextlib import suppress

import numpy as np

import collapsetheory as ct
from collapsetheory.theory.model import LOSSES
from paper_checks import estimates
from paper_checks.check import Measurement
from paper_checks.shared import history, sources
from paper_checks.verdicts import at_least

SEED = 3100
PROBLEMS, RUNS, RUNS_FROM_IT, STEPS = 36, 8, 2, 10_000
DEPTHS, CLASSES, LARGEST_CLASS = (2, 6), (3, 24), 30
PRICES = (0.02, 0.6)  # L K λ̄. DNC with equal classes is zero from about 0.8 under the squared loss
SPARE_NEURONS, PERTURBATION = 4, 0.05
VARIANTS = ((True, False), (False, True), (True, True))  # a bias, and unequal classes

SOURCE = sources.DERIVED_HERE
CLAIM = (
    "With a last bias, unequal classes or both, training ends at most 1% below the best known "
    "solution, and never below the lower bound."
)
SETUP = (
    f"{PROBLEMS} random problems, equally many of each loss and variant, with L from {DEPTHS[0]} "
    f"to {DEPTHS[1]} and K from {CLASSES[0]} to {CLASSES[1]}. Unequal class sizes are log-uniform "
    f"from 1 to {LARGEST_CLASS}, and L K λ̄ from {PRICES[0]} to {PRICES[1]}. A bias is free or has "
    f"the layers' decay, at even odds. Each problem gets {RUNS} runs of `ct.train` from random "
    f"starts, and {RUNS_FROM_IT} from the best known solution with {SPARE_NEURONS} more neurons "
    f"and {PERTURBATION:.0%} of noise, of at most {STEPS:,} steps."
)
PREDICTIONS = {
    "Least loss from a random start over the best known": at_least(0.99),
    "Least loss from the best known solution over its own": at_least(0.99),
    "Least trained loss over the lower bound": at_least(1),
}
AFTER_A_MISS = history.NO_MISS
TUNING = "The search was tuned on 24 other problems, drawn from seed 1 with K up to 20."


def random_problem(rng: np.random.Generator, index: int) -> ct.DUFM:
    L, K = (int(rng.integers(*ends, endpoint=True)) for ends in (DEPTHS, CLASSES))
    loss = LOSSES[index % len(LOSSES)]
    bias, is_unequal = VARIANTS[index % len(VARIANTS)]
    sizes = np.rint(LARGEST_CLASS ** rng.uniform(size=K) if is_unequal else np.ones(K))
    decay = np.exp(rng.uniform(*np.log(PRICES))) / (L * K)
    bias_decay = rng.choice([0, decay]) if bias else 0
    n, feature_decay = sizes.astype(int).tolist(), decay / sizes.mean()
    return ct.DUFM(L, K, n, decay, feature_decay, loss=loss, bias=bias, bias_decay=bias_decay)


def measure() -> Measurement:
    rng = np.random.default_rng(SEED)
    from_random, from_known, over_bound = [], [], []
    for index in range(PROBLEMS):
        p = random_problem(rng, index)
        best = ct.best_known(p)
        fresh = ct.train(p, runs=RUNS, steps=STEPS, lr=None, seed=SEED)
        width = best.width + SPARE_NEURONS
        nearby = ct.train(
            p, width, RUNS_FROM_IT, STEPS, lr=None, seed=SEED, start=best, perturbation=PERTURBATION
        )
        losses = np.nanmin(fresh.losses), np.nanmin(nearby.losses)
        from_random.append(losses[0] / best.loss)
        from_known.append(losses[1] / best.loss)
        with suppress(ct.InputError):  # there is no bound with a free or lightly decayed bias
            over_bound.append(min(losses) / ct.lower_bound(p))
    return Measurement(
        [estimates.exact(min(ratios), ".4f") for ratios in (from_random, from_known, over_bound)],
        f"{SEED} to {SEED + RUNS - 1}",
        f"The median over the best known is {np.median(from_random):.4f} from random starts, and "
        f"{np.median(from_known):.4f} from itself. {len(over_bound)} problems have a bound, and "
        f"the median over it is {np.median(over_bound):.2f}.",
    )
