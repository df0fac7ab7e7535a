"""What a certificate is: its format, its limits, and what its integers establish.

A certificate is an integer network in a JSON file, whose cost index anybody can recompute exactly.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from collapsetheory._core.errors import InputError
from collapsetheory.theory.arithmetic import balls
from collapsetheory.theory.blocks import Witness

FORMAT, VERSION = "collapsetheory certificate", 1

MAX_BYTES = 16 * 2**20
MAX_L = 64
MAX_K = 1000
MAX_WIDTH = 4000  # of one block
MAX_ENTRY = 2**53  # any JSON reader holds smaller integers exactly
_MAX_WORK = 2 * 10**9  # products of two integers, times the machine words in each
_WORD_BITS = 64
_PRODUCTS_PER_OPERATION = 3  # what flint's matrix product saves over multiplying entry by entry


class Verified(NamedTuple):
    """What a certificate establishes, under the squared loss.

    Attributes:
        cost_index: Of the integer network.
        width: The most neurons in one of its layers.
        beats_dnc: Whether the index is below K. DNC is then not optimal for any n and any decays at
            which it is not zero, at this width or more.
    """

    L: int
    K: int
    cost_index: float
    width: int
    beats_dnc: bool


def established(blocks: Sequence[Witness]) -> Verified:
    """Compute what integer blocks of one depth prove, in ball arithmetic."""
    K = sum(block.K for block in blocks)
    width = max(map(sum, zip(*(block.widths for block in blocks), strict=True)))
    with balls() as arithmetic:
        index = sum(block.cost_index(arithmetic) for block in blocks)
        return Verified(blocks[0].L, K, float(index), width, bool(index < K))


def norms_as_text(block: Witness) -> list[str]:
    """Return each matrix's sum of squares as a file holds it, since JSON's numbers would round."""
    return [str(norm) for norm in block.integers.norms]


def check_bytes(size: int) -> None:
    """Raise if a certificate's file is too long."""
    if size > MAX_BYTES:
        raise InputError(f"a certificate may have {MAX_BYTES:,} bytes, and this one has more")


def check_work(blocks: Sequence[Witness]) -> None:
    """Raise, before any exact arithmetic, if it would take too long."""
    work = 0.0
    for block in blocks:
        bits = sum(int(np.abs(matrix).max()).bit_length() for matrix in block.matrices)
        forward_pass = block.K * sum(matrix.size for matrix in block.matrices)
        gram_and_inverse = block.K**2 * (block.widths[-1] + block.K)
        words = 1 + bits / _WORD_BITS
        work += (forward_pass + gram_and_inverse) * words / _PRODUCTS_PER_OPERATION
    if work > _MAX_WORK:
        raise InputError(f"checking it takes {work:.1e} operations, over the limit {_MAX_WORK:.0e}")
