"""The ratio of the two losses against r, the number of vertices whose pairs are the classes."""

import numpy as np

import collapsetheory as ct
from paper_checks.check import Outcome
from paper_checks.shared import sources

SOURCE = f"{sources.LOW_RANK}, Figure 3 (known from its caption)"
CLAIM = "Against r, the ratio of SRG's loss to DNC's falls for L = 4 and 5, and not for L = 3."
PREDICTION = (
    "For r = 5 to 30 at decay 1e-5, every ratio is below 1 and deeper curves lie lower. The curves "
    "of L = 4 and 5 fall at each step, and that of L = 3 ends above 0.98."
)

DEPTHS = [3, 4, 5]
NEARLY_DNC = 0.98


def measure() -> Outcome:
    r = np.arange(5, 31)
    curves = ct.phase_map(DEPTHS, r * (r - 1) // 2, weight_decay=1e-5).ratio
    shallowest, *deeper = curves
    holds = (
        curves.max() < 1
        and (np.diff(curves, axis=0) < 0).all()
        and all((np.diff(curve) < 0).all() for curve in deeper)
        and shallowest[-1] > NEARLY_DNC
    )
    ends = [
        f"L = {L}: {curve[0]:.4f} to {curve[-1]:.4f}"
        for L, curve in zip(DEPTHS, curves, strict=True)
    ]
    return Outcome(holds, f"{'; '.join(ends)}.")
