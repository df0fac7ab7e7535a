"""The closed-form blocks from which best known solutions are assembled."""

import math
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import count, takewhile

from collapsetheory.atlas.store import CLASSES, DEPTHS, Stored
from collapsetheory.theory import DUFM, Construction, _schemes
from collapsetheory.theory._blocks import Block
from collapsetheory.theory._choice import scaled
from collapsetheory.theory._dnc_srg import dnc_block, srg_candidates
from collapsetheory.theory._family_blocks import Setting, best_setting, scheme_block, subsets_block
from collapsetheory.theory._surgery import deepened
from collapsetheory.theory._witness import Witness
from collapsetheory.theory.families import MAX_POLYGON

MAX_DEEPENED = 64
MAX_SUBSET_POINTS = 14  # the subsets family is 3,432 wide here, and doubles with each point
_subsets = lru_cache(maxsize=4096)(subsets_block)


@cache
def _tuned(make: Callable, arguments: tuple, shallow: bool) -> tuple[_schemes.Scheme, Setting]:
    scheme = make(*arguments)
    return scheme, best_setting(scheme, shallow)


@lru_cache(maxsize=4096)
def _member(L: int, make: Callable, *arguments: int) -> Block:
    return scheme_block(L, *_tuned(make, arguments, L == 2))


def graph_blocks(L: int, K: int, largest: int | None = None) -> Iterator[Block]:
    """Yield the graph families' blocks of at most K classes: the `largest` of each series."""
    last = slice(-largest if largest else None, None)
    for r in [r for r in range(6, MAX_SUBSET_POINTS + 1) if math.comb(r, 2) <= K][last]:
        yield from (_subsets(L, r, size) for size in range(3, r - 2) if abs(2 * size - r) <= 2)
    for k in range(2, K.bit_length()):
        for r in list(takewhile(lambda r, k=k: math.comb(r, k) <= K, count(2 * k)))[last]:  # type: ignore[misc]
            yield _member(L, _schemes.johnson, r, k)
        for q in list(takewhile(lambda q, k=k: q**k <= K, count(2)))[last]:  # type: ignore[misc]
            yield _member(L, _schemes.hamming, k, q)


@lru_cache(maxsize=4096)
def sized_blocks(L: int, K: int) -> list[Block]:
    """Return the blocks of exactly K classes from the families that exist at every K."""
    polygon = [_member(L, _schemes.polygon, K)] if 4 <= K <= MAX_POLYGON else []
    return [srg_candidates(L, K)[-1][0], *polygon] if K >= 4 else []


def closed_forms(p: DUFM) -> list[Construction]:
    """Return DNC and the members of each family that are nearest in size, as solutions of `p`."""
    blocks = [*sized_blocks(p.L, p.K), *graph_blocks(p.L, p.K, largest=1)]
    sums: list[list[Block]] = [[dnc_block(p.L, p.K)]]
    sums += [
        [b, *([dnc_block(p.L, p.K - b.K)] if b.K < p.K else [])] for b in blocks if 2 * b.K > p.K
    ]
    return [scaled(p, blocks) for blocks in sums]


def stored_blocks(L: int, K: int, stored: Stored) -> Iterator[Block]:
    """Yield the witnesses of at most K classes. Past the atlas's depth, its deepest grow layers."""
    depth = min(L, DEPTHS[-1])
    for k in range(2, min(K, CLASSES[-1]) + 1) if L <= MAX_DEEPENED else ():
        if block := stored.get((depth, k)):
            yield block if depth == L else _deepened(block, L)


@lru_cache(maxsize=256)
def _deepened(block: Witness, L: int) -> Witness:
    return Witness(deepened(block.factors(), L - block.L), f"deepened {block.name}")


def parts(L: int, K: int, stored: Stored) -> list[Block]:
    """Return every block of at most K classes that a direct sum may use, DNC's first."""
    sized = [block for k in range(4, K + 1) for block in sized_blocks(L, k)] if L > 1 else []
    others = [*graph_blocks(L, K), *stored_blocks(L, K, stored)] if L > 1 else []
    return [dnc_block(L, 1), *sized, *others]
