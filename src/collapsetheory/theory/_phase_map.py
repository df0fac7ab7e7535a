"""Who wins, DNC or SRG, over a grid of problems."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.checks import choice
from collapsetheory._core.errors import InputError
from collapsetheory.theory import _losses
from collapsetheory.theory._choice import scaled
from collapsetheory.theory._construction import Construction
from collapsetheory.theory._dnc_srg import dnc, srg_candidates
from collapsetheory.theory._fits import Softmax
from collapsetheory.theory._losses import Grid
from collapsetheory.theory._problem import DUFM, LOSSES

MAX_CELLS = 2 * 10**6
CLOSE = 1e-9  # floats that are relatively closer than this decide nothing
_DIGITS = 100


@dataclass(frozen=True, eq=False)
class PhaseMap:
    """DNC against SRG. Each array has a row for each L (or each decay) and a column for each K.

    Attributes:
        dnc: DNC's loss.
        srg: SRG's loss.
        winner: "srg", "dnc", "zero" (both are the zero solution) or "tie" (equal, and not zero).
        cost_ratio: SRG's least cost index over DNC's.
    """

    L: np.ndarray
    K: np.ndarray
    n: int
    weight_decay: np.ndarray
    feature_decay: np.ndarray
    loss: str
    dnc: np.ndarray
    srg: np.ndarray
    winner: np.ndarray
    cost_ratio: np.ndarray

    @property
    def ratio(self) -> np.ndarray:
        """SRG's loss over DNC's."""
        return self.srg / self.dnc

    @property
    def in_theorem(self) -> np.ndarray:
        """Where Theorem 5, which is about the squared loss, says that SRG wins."""
        return in_theorem(self.L, self.K) & (self.loss == "squared")

    @cached_property
    def proved(self) -> np.ndarray:
        """Whether SRG is proved to win at every decay at which DNC is not zero."""
        # Outside the theorem, interval arithmetic decides. Under cross-entropy that would be most
        # cells, so there it takes only the close calls: the floats are good to about 1e-14.
        proved = self.in_theorem if self.loss == "squared" else self.cost_ratio < 1 - CLOSE
        for cell, p in self.problems(~proved & (self.cost_ratio < 1 + CLOSE)):
            proved[cell] = any(s.beats_dnc for s in _candidates(p))
        return proved

    @property
    def over_decays(self) -> bool:
        """Whether the rows are decays."""
        return bool(self.weight_decay[0, 0] != self.weight_decay[-1, 0])

    @property
    def setting(self) -> str:
        """What all cells share, in words."""
        weight, feature = self.weight_decay, self.feature_decay
        shared = f"L = {self.L[0, 0]}" if self.over_decays else f"weight decay {weight[0, 0]:g}"
        own = "equal to weight decay" if (weight == feature).all() else f"{feature[0, 0]:g}"
        return f"{self.loss} loss, n = {self.n}, {shared}, feature decay {own}"

    @cached_property
    def grid(self) -> Grid:
        """The cells, flattened."""
        return _losses.make_grid(self.L, self.K, self.n, self.weight_decay, self.feature_decay)[0]

    @cached_property
    def thresholds(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean decays from which DNC and SRG are zero."""
        rows = 1 if self.over_decays else len(self.L)
        grid = self.grid(slice(rows * self.L.shape[1]))
        if self.loss == "squared":
            srg = np.nanmax(_losses.over_srg(grid, _losses.block_threshold), axis=0)
            found = _losses.over_dnc(grid, _losses.block_threshold), srg
        else:
            critical = Softmax(grid.K - 1).critical(grid.L)
            found = tuple(critical / index for index in _indices(grid, self.loss))
        first, second = (np.broadcast_to(x.reshape(rows, -1), self.L.shape) for x in found)
        return first, second

    def problem(self, row: int, column: int) -> DUFM:
        """Return the problem of one cell."""
        cell, loss = (row, column), self.loss
        decays = self.weight_decay[cell], self.feature_decay[cell]
        return DUFM(self.L[cell], self.K[cell], self.n, *decays, loss=loss)  # type: ignore[arg-type]

    def problems(self, mask: np.ndarray) -> Iterator[tuple[Any, DUFM]]:
        """Yield each cell of a mask, with its problem."""
        return ((cell, self.problem(*cell)) for cell in zip(*np.nonzero(mask), strict=True))


def in_theorem(L: np.ndarray, K: np.ndarray) -> np.ndarray:
    return ((L >= 4) & (K >= 6)) | ((L == 3) & (K >= 10))


def phase_map(
    L: ArrayLike,
    K: ArrayLike,
    n: int = 1,
    weight_decay: ArrayLike = 1e-3,
    feature_decay: float | None = None,
    *,
    loss: str = "squared",
) -> PhaseMap:
    """Compare DNC and SRG for each K and each L, or for each K and each decay at one L.

    A cell in which the floats are too close to call is decided at 100 digits.

    Examples:
        >>> phase_map(L=[2, 3, 4], K=[6, 10]).winner.tolist()
        [['tie', 'dnc'], ['dnc', 'srg'], ['srg', 'srg']]
    """
    choice("loss", loss, LOSSES)
    depths, classes, decays = (np.unique(x) for x in (L, K, weight_decay))
    if depths.size > 1 and decays.size > 1:
        raise InputError("a map takes several values of L or several decays, not both")
    cells = depths.size * classes.size * decays.size
    if not 0 < cells <= MAX_CELLS:
        raise InputError(f"a map must have from 1 to {MAX_CELLS:,} cells, got {cells:,}")
    if np.ndim(n) or np.asarray(feature_decay).ndim:
        raise InputError(f"n and feature_decay must be single values, got {n} and {feature_decay}")
    grid, shape = _losses.make_grid(depths[:, None], classes, n, decays[:, None], feature_decay)
    indices = _indices(grid, loss)
    dnc_loss, srg_loss = _both(grid, loss, indices)
    winner = np.where(srg_loss < dnc_loss, "srg", "dnc").astype("U4")
    close = np.abs(srg_loss / dnc_loss - 1) < CLOSE
    if close.any():  # zero beyond doubt, if still zero at a lighter decay
        lighter = grid(close)._replace(log_decays=(grid.log_decays - 1e-6 * (grid.L + 1))[close])
        lowest = np.minimum(*_both(lighter, loss, [x[close] for x in indices]))
        zero = np.flatnonzero(close)[lowest >= _zero_loss(lighter.K, loss)]
        winner[zero], close[zero] = "zero", False
    weight_decays = np.broadcast_to(decays[:, None], shape).astype(float)
    result = PhaseMap(
        L=grid.L.astype(np.int64).reshape(shape),
        K=grid.K.astype(np.int64).reshape(shape),
        n=int(n),
        weight_decay=weight_decays,
        feature_decay=weight_decays
        if feature_decay is None
        else np.full(shape, feature_decay, float),
        loss=loss,
        dnc=dnc_loss.reshape(shape),
        srg=srg_loss.reshape(shape),
        winner=winner.reshape(shape),
        cost_ratio=(indices[1] / indices[0]).reshape(shape),
    )
    for cell, p in result.problems(close.reshape(shape)):
        result.winner[cell] = _decide(p)
    tied = np.isin(result.winner, ("tie", "zero"))
    result.srg[tied] = result.dnc[tied]
    return result


def _indices(grid: Grid, loss: str) -> list[np.ndarray]:
    measure = _losses.block_cost_index if loss == "squared" else _losses.block_softmax_index
    dnc_index = grid.K if loss == "squared" else _losses.over_dnc(grid, measure)
    return [dnc_index, _losses.least_srg(grid, measure)]


def _both(grid: Grid, loss: str, indices: list[np.ndarray]) -> list[np.ndarray]:
    if loss == "squared":
        return [_losses.over_dnc(grid, _losses.block_loss), _losses.srg_losses(grid)]
    return [softmax_losses(grid, index) for index in indices]


def softmax_losses(grid: Grid, index: np.ndarray) -> np.ndarray:
    """The cross-entropy loss of constructions with the given cost indices."""
    x = index * np.exp(grid.log_decays / (grid.L + 1))
    return Softmax(grid.K - 1).minimise(grid.L, x).loss


def _zero_loss(K: Any, loss: str) -> Any:
    return 0.5 if loss == "squared" else np.log1p(K - 1)


def _candidates(p: DUFM) -> list[Construction]:
    return [scaled(p, blocks) for blocks in srg_candidates(p.L, p.K)]


def _decide(p: DUFM) -> str:
    ours = min(s.precise_loss(_DIGITS + 10) for s in _candidates(p))
    theirs = dnc(p).precise_loss(_DIGITS + 10)
    if abs(ours / theirs - 1) > 10.0**-_DIGITS:
        return "srg" if ours < theirs else "dnc"
    zero = 0.5 if p.loss == "squared" else theirs.context.log(p.K)
    return "tie" if abs(theirs / zero - 1) > 10.0**-_DIGITS else "zero"
