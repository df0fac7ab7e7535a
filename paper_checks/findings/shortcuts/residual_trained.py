"""Where training ends with shortcuts, few classes and moderate depth."""

import numpy as np

import collapsetheory as ct
from paper_checks import estimates
from paper_checks.check import Measurement
from paper_checks.shared import history, sources
from paper_checks.shared.dufm_runs import seeds
from paper_checks.shared.residual_runs import DECAY, DEPTHS, RUNS, TUNED, WIDTH, K, trained
from paper_checks.verdicts import at_most

SOURCE = sources.DERIVED_HERE
CLAIM = "With shortcuts and few classes, training ends on the collapsed solution's formula."
SETUP = f"K = {K}, n = 1, decay {DECAY} and width {WIDTH}, with {RUNS} at L = 1, 4 and 8."
PREDICTIONS = {
    "Largest relative distance of a loss from the formula": at_most(1e-4),
    "Largest condition number of the first or last class means": at_most(1.01),
}
AFTER_A_MISS = history.NO_MISS
TUNING = TUNED


def measure() -> Measurement:
    distances, conditions, losses = [], [], []
    for L in DEPTHS:
        p = ct.DUFM(L, K, weight_decay=DECAY, residual=True)
        runs, formula = trained(p, f"residual-{L}"), ct.dnc(p).loss
        distances += list(np.abs(runs.losses / formula - 1))
        losses.append(f"{formula:.5f}")
        for layers in map(p.features, map(runs.weights, range(len(runs)))):
            conditions += [np.linalg.cond(layers[0]), np.linalg.cond(layers[-1])]
    return Measurement(
        [estimates.exact(max(distances), ".1e"), estimates.exact(max(conditions), ".3f")],
        seeds(runs),
        f"The formula gives {', '.join(losses)}.",
    )
