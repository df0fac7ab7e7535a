"""The degradation problem, in the model with free features."""

import numpy as np

import collapsetheory as ct
from paper_checks import estimates
from paper_checks.check import Measurement
from paper_checks.shared import history, sources
from paper_checks.shared.residual_runs import DECAY, DEPTHS, K
from paper_checks.verdicts import above, below, equal_to

SOURCE = sources.DERIVED_HERE
CLAIM = (
    "With few classes and n = 1, depth raises the plain model's best loss and lowers its rank, and "
    "shortcuts undo both."
)
SETUP = f"The best known solutions and the lower bound at K = {K}, decay {DECAY}, L = 1, 4 and 8."
PREDICTIONS = {
    "Plain: the least deep lower bound, over the optimum at L = 1": above(1),
    "Plain: the largest step in the first layer's rank": below(0),
    "Residual: the largest ratio of a loss to that at the depth before": below(1),
    "Residual: the least rank of any layer": equal_to(K),
}
AFTER_A_MISS = history.NO_MISS
TUNING = history.NOTHING_TUNED


def measure() -> Measurement:
    plain, residual = (
        [ct.best_known(ct.DUFM(L, K, weight_decay=DECAY, residual=has_shortcuts)) for L in DEPTHS]
        for has_shortcuts in (False, True)
    )
    bound = min(ct.lower_bound(solution.problem) for solution in plain[1:])
    ranks = [solution.ranks[0] for solution in plain]
    losses = np.array([solution.loss for solution in residual])
    return Measurement(
        [
            estimates.exact(bound / plain[0].loss, ".3f"),
            estimates.exact(np.diff(ranks).max()),
            estimates.exact((losses[1:] / losses[:-1]).max(), ".3f"),
            estimates.exact(min(min(solution.ranks) for solution in residual)),
        ],
        details=(
            f"The plain losses are {', '.join(f'{solution.loss:.5f}' for solution in plain)}, at "
            f"the ranks {', '.join(map(str, ranks))}. The residual ones are "
            f"{', '.join(f'{loss:.5f}' for loss in losses)}."
        ),
    )
