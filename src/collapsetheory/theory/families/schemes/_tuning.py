"""Finding the last layer that gives a scheme its least cost index.

The index is smooth while the threshold stays between two levels of G. So each such interval, with
each sign, is a candidate, and gets a grid that is refined around its best point. The answer is the
same at every L >= 3, since depth only multiplies the cost by a power of the rank.
"""

from collections.abc import Sequence
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from collapsetheory._core.arrays import BoolArray, FloatArray, IntArray
from collapsetheory._core.rounding import DOUBLE_EPS
from collapsetheory.theory.arithmetic import FLOAT, floats
from collapsetheory.theory.blocks import product_of_powers
from collapsetheory.theory.families.schemes._algebra import Algebra
from collapsetheory.theory.families.schemes._points import SchemePoints
from collapsetheory.theory.families.schemes._thresholded import Thresholded

PerTrial: TypeAlias = Annotated[FloatArray, "candidate", "grid point"]

_GRID = np.linspace(0, 1, 9)  # each round narrows an interval to a quarter
_ROUNDS = 9  # which leaves the threshold right to about its sixth digit
_SHOWN_DIGITS = 6
_MOST_REFINED = 12  # candidates that survive the second round
_MOST_INTERVALS = 48  # only large polygons have more
_TINY_SQUARE = 1e-60  # makes a zero eigenvalue very costly, in place of dividing by it


class Freedom(NamedTuple):
    """What the search may choose. The default leaves it everything."""

    threshold: float | None = None
    signs: Sequence[int] = (1, -1)
    constant: bool = True


class _Candidates(NamedTuple):
    """Intervals of thresholds, each with a sign and the eigenvalues of its `Truncation`."""

    low: Annotated[FloatArray, "candidate"]
    high: Annotated[FloatArray, "candidate"]
    is_flipped: Annotated[BoolArray, "candidate"]
    gram: Annotated[FloatArray, "eigenspace", "candidate"]
    ones: Annotated[FloatArray, "eigenspace", "candidate"]

    def narrowed(self, kept: IntArray, centres: FloatArray) -> "_Candidates":
        """Keep some, each cut to one step of the grid on both sides of its best threshold."""
        low, high = self.low[kept], self.high[kept]
        step = (high - low) / (len(_GRID) - 1)
        return _Candidates(
            low=np.maximum(low, centres - step),
            high=np.minimum(high, centres + step),
            is_flipped=self.is_flipped[kept],
            gram=self.gram[:, kept],
            ones=self.ones[:, kept],
        )


def tuned(points: SchemePoints, L: int, freedom: Freedom) -> Thresholded:
    """Return the scheme under the last layer of least cost index, at a depth of 2 or more."""
    algebra = points.float_algebra
    may_lift = freedom.constant and L > 2
    candidates = _first_candidates(points, freedom)
    for finished in range(_ROUNDS):
        thresholds = candidates.low[:, None] + (candidates.high - candidates.low)[:, None] * _GRID
        costs = _index_powers(algebra, candidates, thresholds, min(L, 3), may_lift)
        kept = costs.min(axis=1).argsort(kind="stable")
        if finished > 0:
            kept = kept[:_MOST_REFINED]
        best = thresholds[kept, costs[kept].argmin(axis=1)]
        candidates = candidates.narrowed(kept, best)

    threshold = float(best[0])
    if freedom.threshold is None:
        threshold = _shortened(threshold, points.levels)
    lift = algebra.best_lift(FLOAT, algebra.offset(threshold))
    has_constant = may_lift and bool(lift > algebra.hidden.constant)
    return Thresholded(points, threshold, -1 if candidates.is_flipped[0] else 1, has_constant)


def _first_candidates(points: SchemePoints, freedom: Freedom) -> _Candidates:
    """An interval is named by the number of G's levels above it."""
    if freedom.threshold is not None:
        intervals = np.array([points.levels_above(freedom.threshold)])
        low = high = np.array([freedom.threshold])
    else:
        levels = np.array(points.levels, dtype=float)
        intervals = np.arange(1, len(levels))
        if len(intervals) > _MOST_INTERVALS:  # polygons do best at the top, or a third of a turn in
            by_distance = np.argsort(np.abs(intervals - points.K / 3), kind="stable")
            intervals = np.append(1, intervals[by_distance[: _MOST_INTERVALS - 1]])
        low, high = levels[intervals], levels[intervals - 1]

    truncations = [points.float_algebra.truncated(count) for count in intervals.tolist()]
    gram, ones = np.array(truncations, dtype=float).transpose(1, 2, 0)
    each = np.tile(np.arange(len(intervals)), len(freedom.signs))
    is_flipped = np.repeat(np.array(freedom.signs) < 0, len(intervals))
    return _Candidates(low[each], high[each], is_flipped, gram[:, each], ones[:, each])


def _index_powers(
    algebra: Algebra, candidates: _Candidates, thresholds: PerTrial, L: int, may_lift: bool
) -> PerTrial:
    """Return κ^(L+1) at each trial threshold. This is `Algebra.rectified`, for all at once."""
    offset = float(algebra.gram.constant) - thresholds * float(algebra.K)
    rectified = candidates.gram[:, :, None] - thresholds * candidates.ones[:, :, None]
    rectified[0, candidates.is_flipped] -= offset[candidates.is_flipped]
    rectified[1, candidates.is_flipped] -= float(algebra.gram.embedding)
    counts = np.array(algebra.multiplicities, dtype=float)
    trace = np.tensordot(counts, 1 / (rectified * rectified + _TINY_SQUARE), axes=1)

    lift = np.full_like(offset, float(algebra.hidden.constant))
    if may_lift:
        lift = np.maximum(lift, floats(algebra.best_lift(FLOAT, offset)))
    shape = algebra.shape(FLOAT, offset, lift, rectified=[1])  # the cost does not depend on those
    return floats(product_of_powers(shape.cost(FLOAT, L)) * trace)


def _shortened(threshold: float, levels: Sequence[float]) -> float:
    """Round a found threshold to the digits that its name shows, unless it is a level of G."""
    if abs(threshold) <= DOUBLE_EPS:  # the cosine of a right angle
        return 0.0
    return threshold if threshold in levels else float(f"{threshold:.{_SHOWN_DIGITS}g}")
