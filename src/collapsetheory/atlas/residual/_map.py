"""What depth does to the best known loss, with shortcuts and without."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Annotated, TypeAlias

import numpy as np

from collapsetheory._core.arrays import BoolArray, FloatArray, IntArray
from collapsetheory._core.checks import sorted_wholes, whole
from collapsetheory.atlas._plain import plain_best
from collapsetheory.atlas.residual._best import residual_best
from collapsetheory.theory import DUFM, dnc
from collapsetheory.theory.model import check_decay

Losses: TypeAlias = Annotated[FloatArray, "K", "L"]

_MOST_CELLS = 400  # each takes a few seconds
_MOST_CLASSES = 4000  # beyond them, a rank can take minutes


@dataclass(frozen=True, eq=False)
class ResidualMap:
    """Squared losses over a grid, with a row for each K and a column for each L.

    Attributes:
        L: The depths, rising.
        K: The numbers of classes, rising.
        shallow: The optimum at L = 1, where the two models are one. It repeats along each row.
        plain: The best known loss without shortcuts.
        plain_rank: The rank of that solution's first class means.
        collapsed: DNC's loss with shortcuts.
        residual: The best known loss with shortcuts.
    """

    L: Annotated[IntArray, "L"]
    K: Annotated[IntArray, "K"]
    shallow: Losses
    plain: Losses
    plain_rank: Annotated[IntArray, "K", "L"]
    collapsed: Losses
    residual: Losses

    @property
    def degrades(self) -> Annotated[BoolArray, "K", "L"]:
        """Where the best known plain network is worse than one layer."""
        return self.plain > self.shallow

    @property
    def collapse_is_beaten(self) -> Annotated[BoolArray, "K", "L"]:
        """Where a residual network is known whose loss is below DNC's."""
        return self.residual < self.collapsed


def residual_map(
    L: Iterable[int], K: Iterable[int], n: int = 1, weight_decay: float = 1e-5
) -> ResidualMap:
    """Return the best known losses with and without shortcuts, at each depth and size.

    Args:
        L: The depths, from 2.
        K: The numbers of classes, up to 4,000. The grid may have 400 cells of a few seconds each.
        n: Samples in each class.
        weight_decay: That of every layer, and of the features.

    Examples:
        >>> found = residual_map(L=[4], K=[10], weight_decay=0.004)
        >>> [loss.round(5).item() for loss in (found.shallow, found.plain, found.residual)]
        [0.0392, 0.08091, 0.02338]
    """
    depths, classes = sorted_wholes("L", L), sorted_wholes("K", K)
    whole("L", depths[0], 2)
    whole("K", classes[-1], most=_MOST_CLASSES)
    whole("the number of cells", len(depths) * len(classes), most=_MOST_CELLS)
    model = DUFM(1, 1, whole("n", n), check_decay("weight_decay", weight_decay))
    cells = [[_cell(replace(model, L=depth, K=size)) for depth in depths] for size in classes]
    shallow, plain, ranks, collapsed, residual = np.moveaxis(np.array(cells), -1, 0)
    return ResidualMap(
        np.array(depths), np.array(classes), shallow, plain, ranks.astype(int), collapsed, residual
    )


def _cell(p: DUFM) -> tuple[float, ...]:
    plain, with_shortcuts = plain_best(p), replace(p, residual=True)
    return (
        dnc(replace(p, L=1)).loss,
        plain.loss,
        plain.ranks[0],
        dnc(with_shortcuts).loss,
        residual_best(with_shortcuts).loss,
    )
