"""The best known solutions, and certificates for them. Nothing here needs torch."""

from collapsetheory.atlas import cross_entropy
from collapsetheory.atlas._best import best_known
from collapsetheory.atlas._bracket import Bracket, bracket, bracket_among, rounded_up
from collapsetheory.atlas._catalogue import closed_forms
from collapsetheory.atlas._map import BestMap, best_map
from collapsetheory.atlas._plain import VANISHING_DECAY, entry
from collapsetheory.atlas._references import references
from collapsetheory.atlas.certificates import CertificateError, Verified, certify, verify
from collapsetheory.atlas.counterexamples import counterexample
from collapsetheory.atlas.residual import ResidualMap, residual_map
from collapsetheory.atlas.store import CLASSES, DEPTHS

__all__ = [
    "CLASSES",
    "DEPTHS",
    "VANISHING_DECAY",
    "BestMap",
    "Bracket",
    "CertificateError",
    "ResidualMap",
    "Verified",
    "best_known",
    "best_map",
    "bracket",
    "bracket_among",
    "certify",
    "closed_forms",
    "counterexample",
    "cross_entropy",
    "entry",
    "references",
    "residual_map",
    "rounded_up",
    "verify",
]
