"""The two regions, by exact algebra and again from explicit weights."""

from itertools import product

import collapsetheory as ct
from paper_checks.check import Outcome
from paper_checks.shared import sources

SOURCE = f"{sources.LOW_RANK}, Theorem 5"
CLAIM = (
    "SRG has a lower loss than DNC for L ≥ 4, K ≥ 6 and for L = 3, K ≥ 10, wherever DNC is not "
    "zero."
)
PREDICTION = (
    "Exact algebra proves both regions and refuses L = 3, K = 6. The objective of the explicit "
    "weights is lower in every cell with L ≤ 8 and K ≤ 40, at decays of 1e-6 and 1e-3."
)

# A region is given by its least L and K.
TRUE_REGIONS = [(4, 6), (3, 10)]
FALSE_REGION = (3, 6)
DECAYS = (1e-6, 1e-3)


def verdict_on(region: tuple[int, int]) -> str:
    L, K = region
    try:
        ct.proof.prove_region(L, K)
    except ct.proof.ProofError:
        return "refused"
    return "proved"


def ratio_from_weights(p: ct.DUFM) -> float:
    """Return SRG's objective over DNC's, without their closed forms."""
    return p.objective(ct.srg(p).weights()) / p.objective(ct.dnc(p).weights())


def measure() -> Outcome:
    verdicts = {region: verdict_on(region) for region in [*TRUE_REGIONS, FALSE_REGION]}
    ratios = []
    for L, K in product(range(3, 9), range(2, 41)):
        if any(least_L <= L and least_K <= K for least_L, least_K in TRUE_REGIONS):
            ratios += [ratio_from_weights(ct.DUFM(L, K, weight_decay=decay)) for decay in DECAYS]
    holds = (
        all(verdicts[region] == "proved" for region in TRUE_REGIONS)
        and verdicts[FALSE_REGION] == "refused"
        and max(ratios) < 1
    )
    listed = ", ".join(f"{region} {verdict}" for region, verdict in verdicts.items())
    return Outcome(
        holds, f"From (L, K) = {listed}. The largest of {len(ratios)} ratios is {max(ratios):.4f}."
    )
