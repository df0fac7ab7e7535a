"""Certificates: integer networks in JSON files, whose cost index anybody can recompute.

`verify` rests on `_format`, `_claims`, `_blocks` and `_subsets` alone. The other modules turn a
solution into integers for `certify`, and nothing that they do has to be trusted.
"""

from collapsetheory.atlas._plain import VANISHING_DECAY
from collapsetheory.atlas.certificates._blocks import IntegerBlock
from collapsetheory.atlas.certificates._certify import certify
from collapsetheory.atlas.certificates._claims import Verified, established
from collapsetheory.atlas.certificates._conversion import integer_blocks
from collapsetheory.atlas.certificates._format import MAX_L, check_size
from collapsetheory.atlas.certificates._strongest import least_index
from collapsetheory.atlas.certificates._verify import CertificateError, verify

__all__ = [
    "MAX_L",
    "VANISHING_DECAY",
    "CertificateError",
    "IntegerBlock",
    "Verified",
    "certify",
    "check_size",
    "established",
    "integer_blocks",
    "least_index",
    "verify",
]
