"""From blocks to a solution of a given problem."""

import math
from collections.abc import Sequence

from collapsetheory._core.errors import InputError
from collapsetheory.theory._blocks import Block
from collapsetheory.theory._construction import Construction
from collapsetheory.theory._cross_entropy import SoftmaxConstruction
from collapsetheory.theory._problem import DUFM


def scaled(p: DUFM, blocks: Sequence[Block]) -> Construction:
    """Return the direct sum of the blocks, under the problem's loss."""
    return (Construction if p.loss == "squared" else SoftmaxConstruction)(p, blocks)


def construct(
    p: DUFM, purpose: str, *candidates: Sequence[Block], allowed: Sequence[str] = ()
) -> Construction:
    """Return the direct sum with the lowest loss among those that fit the problem's width."""
    p.require(purpose, "width", "loss", *allowed)
    solutions = [scaled(p, blocks) for blocks in candidates]
    p.require_width(purpose, min(s.width for s in solutions))
    fitting = [s for s in solutions if p.width is None or s.width <= p.width]
    return min(fitting, key=lambda s: (s.loss, s.cost_index))


def better_form(p: DUFM, purpose: str, *forms: Sequence[Block]) -> Construction:
    """Return the better of a family's one or two forms. Its formulas and threshold cover both."""
    solution = construct(p, purpose, *forms)
    for blocks in forms:
        if tuple(blocks) != solution.blocks and scaled(p, blocks).width <= (p.width or math.inf):
            solution.rivals = blocks
    return solution


def direct_sum(p: DUFM, *parts: Construction) -> Construction:
    """Return the block-diagonal network of several constructions, scaled for `p`.

    Args:
        p: The whole problem.
        parts: Solutions with `p.L` layers, whose classes add up to `p.K`. Their own decays play no
            part: each block gets the scale that is best in `p`.

    Examples:
        >>> import collapsetheory as ct
        >>> parts = ct.srg(ct.DUFM(4, 10)), ct.dnc(ct.DUFM(4, 2))
        >>> round(ct.direct_sum(ct.DUFM(4, 12), *parts).cost_index, 4)
        10.1681
    """
    if not all(isinstance(part, Construction) for part in parts):
        raise InputError(f"each part must be a construction, such as ct.srg(p), got {parts}")
    sizes = [(part.problem.L, part.problem.K) for part in parts]
    if {L for L, _ in sizes} != {p.L} or sum(K for _, K in sizes) != p.K:
        raise InputError(
            f"the parts must have L={p.L} and {p.K} classes in all, got (L, K) = {sizes}"
        )
    return construct(p, "this direct sum", [block for part in parts for block in part.blocks])
