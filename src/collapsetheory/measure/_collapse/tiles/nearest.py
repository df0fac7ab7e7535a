"""Whether a sample's nearest class mean is that of a given class.

The score of a centred mean μ for a centred sample x is x·μ − ‖μ‖²/2, and the nearest mean has the
highest. Of means that are equally near, the first counts.
"""

from collections.abc import Sequence
from typing import Annotated, Protocol, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory._core.rounding import DOUBLE_EPS, SINGLE
from collapsetheory.measure._collapse.classes import ClassStatistics
from collapsetheory.measure._collapse.gathering.place import HOST, Place, Placed, PlacedIndices
from collapsetheory.measure._spans import spans

Samples: TypeAlias = Annotated[Placed, "sample", "feature"]
ClassOfEach: TypeAlias = Annotated[PlacedIndices, "sample"]

OTHER = -2  # a nearest class that is none of those asked about

_TIE = 64 * DOUBLE_EPS  # scores this close, relative to the size of their terms, are equal
_FEWEST_SCREENED_CLASSES = 64  # with fewer, the products cost less than screening them would
_MODERATE = 1e12  # squares of lengths from 1/_MODERATE to _MODERATE are far from float32's limits
_FIRST_TILE_CLASSES = 64
_MOST_TILE_CLASSES = 1024
_FURTHER_ROUNDINGS = 8  # of a float32 score, besides one for each feature; a generous count


class NearestMeans(Protocol):
    """A search among one layer's class means."""

    def among(self, samples: Samples, candidates: Sequence[ClassOfEach]) -> ClassOfEach:
        """Each sample's nearest class, or perhaps `OTHER` if that is none of its candidates.

        A candidate below zero is no class.
        """


def nearest_means(classes: ClassStatistics) -> NearestMeans:
    """The quickest search for a layer. It is undefined if the means all coincide."""
    longest = classes.centred_norms().max()
    is_moderate = 1 / _MODERATE < longest < _MODERATE and classes.variances.max() < _MODERATE**2
    if classes.place.xp is np and classes.K >= _FEWEST_SCREENED_CLASSES and is_moderate:
        return ScreenedSearch(classes)
    return FullSearch(classes.place, classes.global_mean, classes.centred_means())


class FullSearch:
    """Takes every score in float64. On a device, it never makes the host wait."""

    def __init__(self, place: Place, origin: FloatArray, centred_means: FloatArray) -> None:
        self._place = place
        self._origin = place.put(origin)
        self._means = place.put(centred_means)
        self._half_squares = place.xp.linalg.vecdot(self._means, self._means) / 2

    def among(self, samples: Samples, candidates: Sequence[ClassOfEach] = ()) -> ClassOfEach:
        """Each sample's nearest class."""
        blocks = spans(len(samples), self._place.block_rows(len(self._means)))
        nearest: ClassOfEach = self._place.xp.concat([self._of(samples[each]) for each in blocks])
        return nearest

    def _of(self, samples: Samples) -> ClassOfEach:
        xp = self._place.xp
        centred = samples - self._origin
        scores = centred @ self._means.T
        scores -= self._half_squares
        best = xp.amax(scores, 1)
        tied = best - _TIE * (abs(best) + xp.linalg.vecdot(centred, centred))
        nearest: ClassOfEach = xp.minimum(scores, tied[:, None], out=scores).argmax(1)
        return nearest


class ScreenedSearch:
    """Gives the answers of `FullSearch` on the host, in half its time or less.

    Scores are taken in float32, with a bound on their error. A sample's best candidate is its
    contender, and the classes challenge it a tile at a time, the most frequent first. A sample
    drops out once its contender is surely beaten. Challenges too close to call go to float64.
    """

    def __init__(self, classes: ClassStatistics) -> None:
        self._classes = classes
        self._order = np.argsort(-classes.counts, kind="stable")
        self._rank_of_class = np.argsort(self._order)
        self._means = np.empty((classes.K, classes.width), np.float32)
        for block in classes.blocks():
            self._means[block] = classes.centred(self._order[block])
        # A score is off by at most this times ‖x‖² + ‖μ‖², in any order of summation.
        self._error = (classes.width + _FURTHER_ROUNDINGS) * SINGLE.eps / 2
        squares = classes.centred_norms()[self._order] ** 2
        self._mean_errors = self._error * squares
        self._offsets = (self._mean_errors - squares / 2).astype(np.float32)

    def among(self, samples: Samples, candidates: Sequence[ClassOfEach]) -> ClassOfEach:
        """As `NearestMeans` describes."""
        centred = np.empty(samples.shape, np.float32)
        np.subtract(samples, self._classes.global_mean, out=centred, casting="same_kind")
        contenders, scores = self._contenders(centred, candidates)
        # All scores here are raised by the mean's part of their error.
        margins = 2 * self._error * np.vecdot(centred, centred) + SINGLE.tiny
        ceilings = scores + margins
        floors = scores - margins - 2 * self._mean_errors[contenders]

        standing = np.arange(len(samples))
        in_doubt = np.zeros(len(samples), bool)
        challengers = np.zeros(self._classes.K, bool)
        for tile in _growing_tiles(self._classes.K):
            scores = self._scores(centred, tile, contenders[standing])
            top = scores.argmax(axis=1)
            top_scores = scores[np.arange(len(top)), top]
            beaten = top_scores - 2 * self._mean_errors[tile][top] > ceilings[standing]
            close = ~beaten & (top_scores >= floors[standing])
            in_doubt[standing[close]] = True
            challengers[tile] = np.any(scores[close] >= floors[standing[close], None], axis=0)
            if beaten.any():
                standing, centred = standing[~beaten], centred[~beaten]

        nearest = np.full(len(samples), OTHER)
        nearest[standing] = self._order[contenders[standing]]
        doubtful = standing[in_doubt[standing]]
        if len(doubtful):
            challengers[contenders[doubtful]] = True
            nearest[doubtful] = self._settled(samples[doubtful], np.sort(self._order[challengers]))
        return nearest

    def _contenders(
        self, centred: Samples, candidates: Sequence[ClassOfEach]
    ) -> tuple[IntArray, FloatArray]:
        """Each sample's best candidate, as a rank by frequency, and its score."""
        ranks = self._rank_of_class[np.maximum(candidates, 0)]  # a further candidate does no harm
        scores = np.array([np.vecdot(centred, self._means[each]) for each in ranks])
        scores += self._offsets[ranks]
        best = scores.argmax(axis=0), np.arange(len(centred))
        return ranks[best], scores[best]

    def _scores(self, centred: Samples, tile: slice, contenders: IntArray) -> FloatArray:
        """Samples × a tile of classes, where no contender challenges itself."""
        scores: FloatArray = centred @ self._means[tile].T
        scores += self._offsets[tile]
        inside = np.flatnonzero((tile.start <= contenders) & (contenders < tile.stop))
        scores[inside, contenders[inside] - tile.start] = -np.inf
        return scores

    def _settled(self, samples: Samples, some_classes: IntArray) -> IntArray:
        search = FullSearch(HOST, self._classes.global_mean, self._classes.centred(some_classes))
        return some_classes[search.among(samples)]


def _growing_tiles(K: int) -> list[slice]:
    """Small tiles first, since most samples that drop out do so early."""
    tiles = [slice(0, _FIRST_TILE_CLASSES)]
    while (start := tiles[-1].stop) < K:
        tiles.append(slice(start, start + min(start, _MOST_TILE_CLASSES)))
    return tiles
