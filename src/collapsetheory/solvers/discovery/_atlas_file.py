"""Improving an atlas on disk. An entry is only ever replaced by one whose exact index is lower."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import StrPath
from collapsetheory.atlas import CLASSES, DEPTHS, entry
from collapsetheory.atlas.store import PATH, Stored, load, save
from collapsetheory.atlas.store import witness as stored_witness
from collapsetheory.solvers.discovery._networks import checked_network
from collapsetheory.theory.model import (
    FLOAT,
    Factors,
    Witness,
    deepened,
    log_cost_index,
    rounded,
    without_classes,
)

Rows: TypeAlias = list[list[float]]

# The cells that a search starts from, as steps in (L, K): its own, and then its neighbours.
_STARTING_CELLS = ((0, 0), (-1, 0), (1, 0), (0, 1), (0, -1), (0, 2), (0, -2))

_LEAST_GAIN = 1e-8  # relative: a smaller one is not worth a change to the file
_WITNESS_BITS = (16, 20, 24, 30)  # the fewest that keep the index make the smallest file
_MOST_LOST_TO_ROUNDING = 1e-6  # of the index, relative
# A repeated layer may drop its faint directions, or only rounding error. Either can be cheaper.
_NEGLIGIBLE_DIRECTIONS = (1e-3, 1e-12)


class CellJob(TypedDict):
    """The arguments of `search_cell` that depend on the atlas, in types that JSON can hold."""

    L: int
    K: int
    starts: list[list[Rows]]


class AtlasFile:
    """An atlas on disk, which hands out searches and keeps the networks that improve it.

    A *cell* is a pair (L, K). Its entry is the direct sum of least cost index among the closed
    forms and the file's *witnesses*, which are networks of integers. Nothing is written before
    `save` or `close`.

    Args:
        path: The default is the package's own atlas. A file that does not exist yet starts with
            the closed forms alone.

    Attributes:
        path: Where the atlas is saved.
        stored: The witness of each cell that has one.

    Raises:
        InputError: If the file is damaged or incomplete.

    Examples:
        DNC is no improvement at L = 4, K = 3:

        >>> AtlasFile().offer([np.eye(3)] * 4)
        False
    """

    def __init__(self, path: StrPath = PATH) -> None:
        self.path = Path(path)
        self.stored = _read(self.path) if self.path.exists() else {}

    def job(self, L: int, K: int) -> CellJob:
        """Return the arguments of `search_cell` that start from a cell and its neighbours."""
        L = whole("L", L, DEPTHS[0], DEPTHS[-1])
        K = whole("K", K, CLASSES[0], CLASSES[-1])
        starts = []
        for more_layers, more_classes in _STARTING_CELLS:
            if L + more_layers in DEPTHS and K + more_classes in CLASSES:
                network = self._network(L + more_layers, K + more_classes)
                starts.append([factor.tolist() for factor in network])
        return {"L": L, "K": K, "starts": starts}

    def offer(self, net: Sequence[ArrayLike]) -> bool:
        """Keep the network ``[M1, W1, ..., W_{L-1}]`` if it beats its cell's entry.

        It is rounded to integers first, and judged by their exact index.

        Returns:
            Whether it was kept.
        """
        network = checked_network("the network", net)
        L, K = len(network), network[0].shape[1]
        to_beat = entry(L, K, self.stored).cost_index * (1 - _LEAST_GAIN)
        index = np.exp(log_cost_index(network))
        if index >= to_beat:
            return False
        limit = min(to_beat, index * (1 + _MOST_LOST_TO_ROUNDING))
        for bits in _WITNESS_BITS:
            witness = stored_witness(rounded(network, bits))
            if witness.cost_index(FLOAT) < limit:
                self.stored[L, K] = witness
                return True
        return False

    def close(self) -> None:
        """Pass each gain on to the neighbouring cells, drop the unused witnesses, and save.

        Afterwards no entry is beaten by deleting a class from the next K, or by adding a layer to
        the previous L.
        """
        for L in DEPTHS:
            # A deletion can start a better direct sum, which allows a better deletion, and so on.
            for _ in CLASSES:
                if not self._inherit(L):
                    break
        for (L, K), witness in list(self.stored.items()):
            if entry(L, K, self.stored).origin != witness.name:
                del self.stored[L, K]
        self.save()

    def save(self) -> None:
        """Write the file atomically."""
        save(self.path, self.stored)

    def _network(self, L: int, K: int) -> Factors:
        return entry(L, K, self.stored).joined()

    def _inherit(self, L: int) -> bool:
        """Offer each cell of one depth what its neighbours give, and say whether any gained."""
        gained = False
        for K in reversed(CLASSES):
            for network in self._from_neighbours(L, K):
                if self.offer(network):
                    gained = True
        return gained

    def _from_neighbours(self, L: int, K: int) -> Iterator[Factors]:
        """Yield the best network with a class less than (L, K + 1), and a layer over (L - 1, K)."""
        if K + 1 in CLASSES:
            larger = self._network(L, K + 1)
            deletions = (without_classes(larger, deleted) for deleted in range(K + 1))
            yield min(deletions, key=log_cost_index)
        if L - 1 in DEPTHS:
            shallower = self._network(L - 1, K)
            deeper = (deepened(shallower, 1, noise) for noise in _NEGLIGIBLE_DIRECTIONS)
            yield min(deeper, key=log_cost_index)


def _read(path: Path) -> Stored:
    """Return the witnesses of an atlas file, each checked to be a network of its own cell."""
    advice = "Restore the file, or name one that does not exist to start afresh"
    try:
        stored = load(path)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError):
        raise InputError(f"{path} is an incomplete or damaged atlas. {advice}") from None
    for (L, K), witness in stored.items():
        if not _serves_cell(witness, L, K):
            raise InputError(f"{path} has a damaged witness at L={L!r}, K={K!r}. {advice}")
    return stored


def _serves_cell(witness: Witness, L: int, K: int) -> bool:
    """Whether a witness is a network of integers, with L factors, that keeps K classes apart."""
    try:
        network = checked_network("a witness", witness.matrices)
    except InputError:
        return False
    return (
        (len(network), network[0].shape[1]) == (L, K)
        and all(np.issubdtype(matrix.dtype, np.integer) for matrix in witness.matrices)
        and log_cost_index(network) < np.inf
    )
