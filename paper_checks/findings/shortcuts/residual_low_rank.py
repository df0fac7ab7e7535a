"""Low rank in the residual model without LayerNorm."""

import numpy as np

import collapsetheory as ct
from paper_checks import estimates
from paper_checks.check import Measurement
from paper_checks.shared import sources
from paper_checks.verdicts import below

DECAY = 1e-5
SIZES = ((4, 990), (8, 990), (8, 50), (32, 10))
NEARLY_ALL = 0.9  # of the blocks' penalty

SOURCE = sources.DERIVED_HERE.at(f"the model of {sources.RESIDUAL_COLLAPSE.credit} has LayerNorm")
CLAIM = (
    "Without LayerNorm, DNC is not optimal in the residual model once there are enough classes or "
    "layers: blocks of low rank beat it."
)
SETUP = (
    f"The objective of `best_known`'s explicit weights and of DNC's, at n = 1 and decay {DECAY:g}. "
    f"A rank counts the directions that hold {NEARLY_ALL:.0%} of the middle block's penalty."
)
PREDICTIONS = {
    **{f"Loss over DNC's at L = {L}, K = {K}": below(1) for L, K in SIZES},
    "Largest rank over K": below(0.6),
}
AFTER_A_MISS = "None, but the sizes were chosen from the map."
TUNING = "The descent in `best_known` was tuned on these sizes among others."


def main_directions(W: np.ndarray) -> int:
    shares = np.cumsum(np.linalg.svd(W, compute_uv=False) ** 2)
    return int(np.searchsorted(shares, NEARLY_ALL * shares[-1])) + 1


def measure() -> Measurement:
    ratios, ranks = [], []
    for L, K in SIZES:
        p = ct.DUFM(L, K, weight_decay=DECAY, residual=True)
        weights = ct.best_known(p).weights()
        ratios.append(p.objective(weights) / p.objective(ct.dnc(p).weights()))
        ranks.append(main_directions(weights[L // 2]))
    share = max(rank / K for rank, (_, K) in zip(ranks, SIZES, strict=True))
    return Measurement(
        [estimates.exact(value, ".3f") for value in (*ratios, share)],
        "0, for the noise in the starts of `best_known`",
        f"The ranks are {', '.join(map(str, ranks))}.",
    )
