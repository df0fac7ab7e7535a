"""The local-minimum test on closed forms."""

import collapsetheory as ct
from paper_checks._check import Outcome
from paper_checks._dufm import SEED

PREDICTION = (
    "At (L, K) = (3, 10), (4, 6), (4, 10) and (4, 15), with decay 0.004 and two spare neurons a "
    "layer, 8 starts find no lower point within 1e-3 or 1e-4 of the weights' norm."
)


def outcome(solve, cause):
    tests = {}
    for cell in ((3, 10), (4, 6), (4, 10), (4, 15)):
        s = solve(ct.DUFM(*cell, weight_decay=0.004))
        tests[cell] = ct.local_minimum(s.problem, s.weights(s.width + 2), seed=SEED)
    words = [f"{cell}: " + ", ".join(f"{x:.1g}" for x in t.decreases) for cell, t in tests.items()]
    return Outcome(
        all(test.is_minimum for test in tests.values()),
        f"Relative decrease within 1e-2, 1e-3 and 1e-4, from seed {SEED}. {'; '.join(words)}.",
        cause,
    )
