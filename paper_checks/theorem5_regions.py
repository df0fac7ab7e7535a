"""The two regions, by exact algebra and again from explicit weights."""

import collapsetheory as ct
from paper_checks._check import Outcome
from paper_checks._dufm import PAPER

SOURCE = f"{PAPER}, Theorem 5"
CLAIM = (
    "SRG has a lower loss than DNC for L ≥ 4, K ≥ 6 and for L = 3, K ≥ 10, wherever DNC is not "
    "zero."
)
PREDICTION = (
    "Exact algebra proves both regions and refuses L = 3, K = 6. The objective of the explicit "
    "weights is lower in every cell with L ≤ 8 and K ≤ 40, at decays of 1e-6 and 1e-3."
)


def proved(L, K):
    try:
        return bool(ct.proof.prove_region(L, K))
    except ct.proof.ProofError:
        return False


def measure():
    proofs = {region: proved(*region) for region in ((4, 6), (3, 10), (3, 6))}
    cells = [(L, K) for L in range(3, 9) for K in range(10 if L == 3 else 6, 41)]
    problems = [ct.DUFM(L, K, 1, decay) for L, K in cells for decay in (1e-6, 1e-3)]
    ratios = [p.objective(ct.srg(p).weights()) / p.objective(ct.dnc(p).weights()) for p in problems]
    words = ", ".join(f"{cell} {'proved' if ok else 'refused'}" for cell, ok in proofs.items())
    return Outcome(
        list(proofs.values()) == [True, True, False] and max(ratios) < 1,
        f"From (L, K) = {words}. The largest of {len(ratios)} ratios is {max(ratios):.4f}.",
    )
