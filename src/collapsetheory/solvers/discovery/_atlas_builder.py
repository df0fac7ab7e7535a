"""Improving the atlas. A witness is only ever replaced by one whose exact cost index is lower."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from collapsetheory._core.checks import whole
from collapsetheory._core.devices import choose_device
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import StrPath
from collapsetheory.atlas import CLASSES, DEPTHS, closed_forms, entry, store
from collapsetheory.solvers.discovery._search import Evolution
from collapsetheory.theory import DUFM
from collapsetheory.theory.model import (
    FLOAT,
    Factors,
    deepened,
    log_cost_index,
    rounded,
    without_classes,
)

_GAIN = 1e-8  # the least relative improvement that replaces an entry


def search_cell(
    L: int, K: int, starts: Sequence, seed: int, rounds: int, device: str | None = None
) -> list[Factors]:
    """A sweep's job: search one cell from the given networks, and return the best that it finds."""
    p = DUFM(L, K)
    evolution = Evolution(p, seed, 24, choose_device(device))
    nets = [[np.array(x) for x in net] for net in starts]
    evolution.begin([*nets, *(s.joined() for s in closed_forms(p)[1:])])
    for _ in range(rounds):
        evolution.breed()
    return evolution.finish(keep=1)


def _read(path: Path) -> store.Stored:
    """Return the witnesses of an atlas file, each checked to be a network of its own cell."""
    advice = "Restore the file, or name one that does not exist to start afresh"
    try:
        stored = store.load(path)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError):
        raise InputError(f"{path} is an incomplete or damaged atlas. {advice}") from None
    for (L, K), witness in stored.items():
        if not _serves_cell(witness.matrices, L, K):
            raise InputError(f"{path} has a damaged witness at L={L!r}, K={K!r}. {advice}")
    return stored


def _serves_cell(matrices: Factors, L: int, K: int) -> bool:
    """Whether integer matrices form a network of L factors that keeps K classes apart."""
    if L not in DEPTHS or K not in CLASSES or len(matrices) != L or matrices[0].shape[1] != K:
        return False
    if any(above.shape[1] != len(below) for below, above in pairwise(matrices)):
        return False
    if not all(np.issubdtype(matrix.dtype, np.integer) for matrix in matrices):
        return False
    return log_cost_index(matrices) < np.inf


class AtlasFile:
    """An atlas on disk. It starts with the closed forms alone if the file does not exist."""

    def __init__(self, path: StrPath = store.PATH) -> None:
        self.path = Path(path)
        self.stored = _read(self.path) if self.path.exists() else {}

    def job(self, L: int, K: int) -> dict:
        """Return the arguments of `search_cell` that start from a cell and its neighbours."""
        whole("L", L, DEPTHS[0], DEPTHS[-1]), whole("K", K, CLASSES[0], CLASSES[-1])
        near = [(L, K), (L - 1, K), (L + 1, K), *((L, K + step) for step in (1, -1, 2, -2))]
        nets = [self._network(*cell) for cell in near if cell[0] in DEPTHS and cell[1] in CLASSES]
        return {"L": L, "K": K, "starts": [[x.tolist() for x in net] for net in nets]}

    def offer(self, net: Factors) -> bool:
        """Keep a network if, rounded to integers, it beats its cell's entry."""
        L, K = len(net), net[0].shape[1]
        target = entry(L, K, self.stored).cost_index * (1 - _GAIN)
        index = np.exp(log_cost_index(net))
        for bits in (16, 20, 24, 30) if index < target else ():
            witness = store.witness(rounded(net, bits))
            if witness.cost_index(FLOAT) < min(target, index * (1 + 1e-6)):
                self.stored[L, K] = witness
                return True
        return False

    def close(self) -> None:
        """Improve every cell that deleting a class or adding a layer beats, and save."""
        for L in DEPTHS:
            for _ in CLASSES:  # a deletion can start a better direct sum, and so on
                if not sum(self.offer(net) for K in CLASSES[::-1] for net in self._inherited(L, K)):
                    break
        for L, K in list(self.stored):
            if entry(L, K, self.stored).origin != f"witness({K})":
                del self.stored[L, K]
        self.save()

    def save(self) -> None:
        """Write the file atomically."""
        store.save(self.path, self.stored)

    def _network(self, L: int, K: int) -> Factors:
        return entry(L, K, self.stored).joined()

    def _inherited(self, L: int, K: int) -> Iterator[Factors]:
        if K + 1 in CLASSES:
            larger = self._network(L, K + 1)
            yield min((without_classes(larger, k) for k in range(K + 1)), key=log_cost_index)
        if L - 1 in DEPTHS:
            shallower = self._network(L - 1, K)
            yield min(
                (deepened(shallower, 1, noise) for noise in (1e-3, 1e-12)), key=log_cost_index
            )
