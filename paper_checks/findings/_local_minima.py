"""The local-minimum test, on a closed form in several cells."""

from collections.abc import Callable

import collapsetheory as ct
from paper_checks.check import Outcome
from paper_checks.shared.dufm_runs import SEED

PREDICTION = (
    "At (L, K) = (3, 10), (4, 6), (4, 10) and (4, 15), with decay 0.004 and two spare neurons a "
    "layer, 8 starts find no lower point within 1e-3 or 1e-4 of the weights' norm."
)

_CELLS = ((3, 10), (4, 6), (4, 10), (4, 15))
_SPARE_NEURONS = 2


def is_local_minimum(solve: Callable[[ct.DUFM], ct.Solution], cause: str) -> Outcome:
    """Judge `PREDICTION` of the solutions that `solve` gives."""
    verdicts, parts = [], []
    for L, K in _CELLS:
        p = ct.DUFM(L, K, weight_decay=0.004)
        solution = solve(p)
        test = ct.local_minimum(p, solution.weights(solution.width + _SPARE_NEURONS), seed=SEED)
        verdicts.append(test.is_minimum)
        decreases = ", ".join(f"{decrease:.1g}" for decrease in test.decreases)
        parts.append(f"({L}, {K}): {decreases}")
    return Outcome(
        all(verdicts),
        f"Relative decrease within 1e-2, 1e-3 and 1e-4, from seed {SEED}. {'; '.join(parts)}.",
        cause,
    )
