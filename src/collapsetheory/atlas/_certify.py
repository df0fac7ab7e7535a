"""Writing a certificate."""

import json
import math

import numpy as np

from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import StrPath, write_text
from collapsetheory.atlas import _claims
from collapsetheory.atlas._claims import Verified
from collapsetheory.theory.blocks import Block, ExactMatrix, Witness, rounded
from collapsetheory.theory.model import Construction

_ROUNDING_BITS = 30


def certify(solution: Construction, path: StrPath) -> Verified:
    """Write a solution's certificate, as JSON, and return what it establishes.

    Weights that are not integers are rounded to 30 bits, which moves the index by about 1e-9.

    Examples:
        >>> import tempfile, collapsetheory as ct
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     found = certify(ct.best_known(ct.DUFM(L=2, K=15)), f"{folder}/subsets.json")
        >>> found.beats_dnc, found.width  # so DNC is not optimal from this width on
        (True, 20)
    """
    if not isinstance(solution, Construction) or solution.cost_index == math.inf:
        raise InputError(
            "a certificate needs a construction with a finite cost index, such as ct.best_known(p) "
            f"or ct.from_weights(p, w), got {solution}"
        )
    p = solution.problem
    p.require("a certificate", "width")
    whole("a certificate's L", p.L, most=_claims.MAX_L)
    whole("a certificate's K", p.K, most=_claims.MAX_K)
    widest = max(max(block.widths) for block in solution.blocks)
    whole("the width of a certificate's block", widest, most=_claims.MAX_WIDTH)

    blocks = [_in_integers(block) for block in solution.blocks]
    _claims.check_work(blocks)
    found = _claims.established(blocks)
    document = {
        "format": _claims.FORMAT,
        "version": _claims.VERSION,
        "L": found.L,
        "K": found.K,
        "cost_index": found.cost_index,
        "beats_dnc": found.beats_dnc,
        "blocks": [
            {
                "norms": _claims.norms_as_text(block),
                "matrices": [matrix.tolist() for matrix in block.matrices],
            }
            for block in blocks
        ],
    }
    text = json.dumps(document, separators=(",", ":")) + "\n"
    _claims.check_bytes(len(text))
    write_text(path, text)
    return found


def _in_integers(block: Block) -> Witness:
    """Keep a block's own integers if a file can hold them, and round any other block."""
    if isinstance(block, Witness) and all(map(_has_small_integers, block.matrices)):
        return Witness([matrix.astype(np.int64) for matrix in block.matrices], block.name)
    return Witness(rounded(block.factors(), _ROUNDING_BITS), block.name)


def _has_small_integers(matrix: ExactMatrix) -> bool:
    return bool(np.abs(matrix).max() < _claims.MAX_ENTRY and (matrix % 1 == 0).all())
