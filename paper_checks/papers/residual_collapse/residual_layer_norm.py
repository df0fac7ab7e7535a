"""The deep model with shortcuts and LayerNorm, against the shallow one."""

import numpy as np

import collapsetheory as ct
from paper_checks import estimates
from paper_checks.check import Measurement
from paper_checks.shared import history, sources
from paper_checks.shared.dufm_runs import seeds
from paper_checks.shared.residual_runs import DECAY, DEPTHS, RUNS, TUNED, WIDTH, K, trained
from paper_checks.verdicts import at_most

SOURCE = sources.RESIDUAL_COLLAPSE.at(
    "Section 4.2, from its text. The theorems there are for fixed inputs, and are not tested"
)
CLAIM = (
    "With residual connections, the optimum of the deep unconstrained features model copies the "
    "shallow one in the first layer and sets all remaining layers to zero."
)
SETUP = (
    f"The paper's blocks LN(H + σ(WH + b)), free features and the squared loss, at K = {K}, n = 3, "
    f"decay {DECAY} and width {WIDTH}, with {RUNS} at L = 1, 4 and 8. The shallow "
    "optimum has orthogonal features of squared length d, and the loss Kλ/(2(d + Kλ))."
)
PREDICTIONS = {
    "Largest relative distance of a loss from the shallow optimum": at_most(0.005),
    "Largest norm of a block, over the classifier's": at_most(0.01),
    "Largest condition number of the last class means": at_most(1.01),
}
AFTER_A_MISS = history.NO_MISS
TUNING = TUNED


def measure() -> Measurement:
    optimum = K * DECAY / (2 * (WIDTH + K * DECAY))
    distances, blocks, conditions = [], [], []
    for L in DEPTHS:
        p = ct.DUFM(L, K, 3, DECAY, 0, residual=True, layer_norm=True, hidden_bias=True)
        runs = trained(p, f"layer-norm-{L}")
        distances += list(np.abs(runs.losses / optimum - 1))
        for weights in map(runs.weights, range(len(runs))):
            blocks += [np.linalg.norm(W) / np.linalg.norm(weights[L]) for W in weights[1:L]]
            conditions.append(np.linalg.cond(p.class_means(p.features(weights)[-1])))
    return Measurement(
        [
            estimates.exact(max(distances), ".1e"),
            estimates.exact(max(blocks), ".1e"),
            estimates.exact(max(conditions), ".3f"),
        ],
        seeds(runs),
        f"The shallow optimum is {optimum:.4e}.",
    )
