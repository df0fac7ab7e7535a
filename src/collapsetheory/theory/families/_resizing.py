"""Making a family's member serve a problem with another number of classes."""

from collapsetheory.theory.blocks import Block
from collapsetheory.theory.families._dnc import DNC
from collapsetheory.theory.model import shrunk


def resized(block: Block, K: int) -> list[Block]:
    """Return a direct sum of K classes: the block with DNC beside it, or less its last classes.

    Examples:
        >>> from collapsetheory.theory.families import SRG
        >>> [[part.name for part in resized(SRG(5).block(3), K)] for K in (9, 12)]
        [['SRG(5) less 1'], ['SRG(5)', 'DNC(2)']]
    """
    if block.K > K:
        return [shrunk(block, range(K, block.K))]
    if block.K < K:
        return [block, DNC(K - block.K).block(block.L)]
    return [block]
