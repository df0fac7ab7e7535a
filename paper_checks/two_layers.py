"""Exact certificates at two layers."""

import tempfile
from pathlib import Path

import collapsetheory as ct
from paper_checks._check import Outcome
from paper_checks._dufm import OURS

SOURCE = OURS
CLAIM = "DNC is not optimal even at L = 2, with enough classes and from the certificate's width on."
PREDICTION = (
    "The certificates of subsets(6, 3) at K = 15 and Johnson(11, 5) at K = 462 verify, with κ < K."
)


def measure():
    solutions = [
        ct.families.subsets(ct.DUFM(2, 15), 6, 3),
        ct.families.johnson(ct.DUFM(2, 462), 11, 5, threshold=2, sign=-1),
    ]
    found = []
    with tempfile.TemporaryDirectory() as folder:
        for s in solutions:
            ct.certify(s, Path(folder, "certificate.json"))
            found.append(ct.verify(Path(folder, "certificate.json")))
    return Outcome(
        all(x.beats_dnc for x in found),
        " ".join(f"K = {x.K}: κ/K = {x.cost_index / x.K:.6f} at width {x.width}." for x in found),
    )
