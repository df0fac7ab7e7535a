"""The blocks from which best known solutions are assembled: families' members, and witnesses."""

from functools import lru_cache
from itertools import zip_longest

from collapsetheory.atlas.store import CLASSES, DEPTHS, Stored
from collapsetheory.theory.blocks import Block, Witness, deepened
from collapsetheory.theory.families import FAMILIES, Family, resized
from collapsetheory.theory.model import DUFM, Construction

_DEEPEST_WITNESS = 64  # the most layers that a stored witness is grown to
# A block keeps what was computed of it, so reusing blocks makes later calls fast.
_KEPT_MEMBERS, _KEPT_DEEPENED = 8192, 256


def all_blocks(L: int, K: int, stored: Stored) -> list[Block]:
    """Return every block of at most K classes that a direct sum may use, DNC's first."""
    members = [member for family in _families(L) for member in family.members(K)]
    return [*(_block(member, L) for member in members), *_witnesses(L, K, stored)]


def largest_blocks(L: int, K: int, count: int) -> list[Block]:
    """Return the `count` largest blocks of at most K classes in each series of each family.

    The first series of all the families come first, so the list begins with DNC on K classes.
    """
    by_family = [family.largest(K, count) for family in _families(L)]
    blocks = []
    for one_series_each in zip_longest(*by_family, fillvalue=()):
        for series in one_series_each:
            blocks += [_block(member, L) for member in series]
    return blocks


def closed_forms(p: DUFM) -> list[Construction]:
    """Return DNC and the members of each family that are nearest in size, as solutions of `p`.

    A member must hold over half of the classes, and DNC takes the others.

    Examples:
        >>> [s.origin for s in closed_forms(DUFM(L=3, K=11))[:2]]
        ['DNC(11)', 'SRG(6) less 4']
    """
    blocks = largest_blocks(p.L, p.K, count=1)
    return [Construction(p, resized(block, p.K)) for block in blocks if 2 * block.K > p.K]


def _families(L: int) -> list[type[Family]]:
    return [family for family in FAMILIES.values() if family.least_depth <= L]


@lru_cache(maxsize=_KEPT_MEMBERS)
def _block(member: Family, L: int) -> Block:
    return member.block(L)


def _witnesses(L: int, K: int, stored: Stored) -> list[Witness]:
    """The witnesses of at most K classes. Past the atlas's depth, its deepest ones gain layers."""
    if L > _DEEPEST_WITNESS:
        return []
    depth = min(L, DEPTHS[-1])
    cells = [(depth, classes) for classes in CLASSES if classes <= K]
    found = [stored[cell] for cell in cells if cell in stored]
    return found if depth == L else [_deepened(witness, L) for witness in found]


@lru_cache(maxsize=_KEPT_DEEPENED)
def _deepened(witness: Witness, L: int) -> Witness:
    return Witness(deepened(witness.factors(), L - witness.L), f"deepened {witness.name}")
