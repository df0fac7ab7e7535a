"""Exact certificates at two layers."""

import tempfile
from pathlib import Path

import collapsetheory as ct
from paper_checks.check import Outcome
from paper_checks.shared import sources

SOURCE = sources.DERIVED_HERE
CLAIM = "DNC is not optimal even at L = 2, with enough classes and from the certificate's width on."
PREDICTION = (
    "The certificates of subsets(6, 3) at K = 15 and Johnson(11, 5) at K = 462 verify, with κ < K."
)


def measure() -> Outcome:
    solutions = [
        ct.families.subsets(ct.DUFM(L=2, K=15), 6, 3),
        ct.families.johnson(ct.DUFM(L=2, K=462), 11, 5, threshold=2, sign=-1),
    ]
    verdicts, parts = [], []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "certificate.json")
        for solution in solutions:
            ct.certify(solution, path)
            verified = ct.verify(path)
            ratio = verified.cost_index / verified.K
            verdicts.append(verified.beats_dnc)
            parts.append(f"K = {verified.K}: κ/K = {ratio:.6f} at width {verified.width}.")
    return Outcome(all(verdicts), " ".join(parts))
