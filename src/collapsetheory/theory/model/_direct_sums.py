"""From blocks to the solution of a given problem."""

from collections.abc import Sequence

from collapsetheory._core.checks import shown
from collapsetheory._core.errors import InputError
from collapsetheory.theory.blocks import Block
from collapsetheory.theory.model._construction import Construction
from collapsetheory.theory.model._problem import DUFM, check_problem


def construct(
    p: DUFM, purpose: str, *candidates: Sequence[Block], allowed: Sequence[str] = ()
) -> Construction:
    """Return the direct sum with the lowest loss among those that fit the problem's width.

    Args:
        p: The problem.
        purpose: What errors call the construction.
        candidates: The blocks of each direct sum.
        allowed: The `DUFM.departures` under which they hold, beside a loss and a width.
    """
    return _ranked(p, purpose, candidates, allowed)[0]


def better_form(p: DUFM, purpose: str, *forms: Sequence[Block]) -> Construction:
    """Return the better of a construction's one or two forms, with the other as its rival."""
    best, *others = _ranked(p, purpose, forms, allowed=())
    if others:
        best.rivals = others[0].blocks
    return best


def direct_sum(p: DUFM, *parts: Construction) -> Construction:
    """Return the block-diagonal network of several constructions, scaled for `p`.

    Its cost index is the sum of theirs.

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
    check_problem(p)
    for part in parts:
        check_construction("each part", part)
    sizes = [(part.problem.L, part.problem.K) for part in parts]
    if {L for L, _ in sizes} != {p.L} or sum(K for _, K in sizes) != p.K:
        raise InputError(
            f"the parts must have L={p.L} and {p.K} classes in all, got (L, K) = {sizes}"
        )
    return construct(p, "this direct sum", [block for part in parts for block in part.blocks])


def check_construction(name: str, value: object) -> None:
    """Raise unless `value` is a solution that is made of blocks."""
    if not isinstance(value, Construction):
        raise InputError(
            f"{name} must be a construction, such as ct.srg(p) for equal classes without a bias, "
            f"got {shown(value)}"
        )


def _ranked(
    p: DUFM, purpose: str, candidates: Sequence[Sequence[Block]], allowed: Sequence[str]
) -> list[Construction]:
    """The candidates that fit the width, best first. Where all are zero, the index decides."""
    p.require(purpose, "width", "loss", *allowed)
    solutions = [Construction(p, blocks) for blocks in candidates]
    if p.width is not None:
        p.require_width(purpose, min(solution.width for solution in solutions))
        solutions = [solution for solution in solutions if p.allows_width(solution.width)]
    solutions.sort(key=lambda solution: solution.loss)
    tied = [solution for solution in solutions if solution.loss == solutions[0].loss]
    if len(tied) > 1:  # an index can take longer than a loss, so only these are asked for theirs
        solutions[: len(tied)] = sorted(tied, key=lambda solution: solution.cost_index)
    return solutions
