"""One sweep over the pairs of classes, which every measure over pairs shares.

It takes the upper triangle of the centred means' Gram matrix, a tile at a time.
"""

import math
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory.measure._collapse.classes import ClassStatistics, Means
from collapsetheory.measure._collapse.directions import direction_lengths
from collapsetheory.measure._spans import CACHED_VALUES, TILE_SIDE, spans
from collapsetheory.measure._undefined import UndefinedError

PairValues: TypeAlias = FloatArray  # one for each pair of a tile, in the tile's shape

_HELD_CLASSES = 4 * TILE_SIDE  # whose centred means are held while all later ones go past
# A squared distance below this share of the two squared norms has lost four digits to cancellation.
_CANCELLED = 1e-4


class Moments(NamedTuple):
    """The number, mean and standard deviation of some values. The variance is over their number."""

    size: int = 0
    mean: float = 0.0
    std: float = 0.0

    @classmethod
    def of(cls, values: FloatArray) -> "Moments":
        """Of one or more values, in any shape."""
        mean = float(values.mean())
        deviations = (values - mean).ravel()
        return cls(values.size, mean, math.sqrt(deviations @ deviations / values.size))

    def joined(self, other: "Moments") -> "Moments":
        """Of both sets of values, without the cancellation in a sum of squares."""
        size = self.size + other.size
        share, gap = other.size / size, other.mean - self.mean
        variance = (1 - share) * self.std**2 + share * other.std**2 + share * (1 - share) * gap**2
        return Moments(size, self.mean + share * gap, math.sqrt(variance))


class _Side(NamedTuple):
    """Consecutive classes from `start`, with their centred means."""

    start: int
    means: Means

    def tiles(self) -> list["_Side"]:
        parts = spans(len(self.means), TILE_SIDE)
        return [_Side(self.start + part.start, self.means[part]) for part in parts]


class PairTile:
    """Some pairs of distinct classes. What several measures use is computed once, when asked for.

    Attributes:
        classes: The layer's statistics.
        first: One class of each pair, as indices that broadcast to the tile's shape.
        second: The other.
    """

    def __init__(self, classes: ClassStatistics, rows: _Side, columns: _Side) -> None:
        self.classes = classes
        self._rows = rows
        self._columns = columns
        self._products: PairValues = rows.means @ columns.means.T
        first: IntArray
        second: IntArray
        if rows.start == columns.start:
            first, second = np.triu_indices(len(rows.means), 1)
            self._products = self._products[first, second]
        else:
            first, second = np.ix_(np.arange(len(rows.means)), np.arange(len(columns.means)))
        self.first = rows.start + first
        self.second = columns.start + second

    @cached_property
    def cosines(self) -> PairValues:
        """Between the centred means. They are undefined if one of those is zero."""
        inverses = 1 / direction_lengths(self.classes)
        cosines: PairValues = self._products * inverses[self.first]
        cosines *= inverses[self.second]
        return cosines

    @cached_property
    def squared_gaps(self) -> PairValues:
        """‖μ_a − μ_b‖². They are undefined if two means coincide."""
        squares = self.classes.centred_norms() ** 2
        gaps: PairValues = -2 * self._products
        gaps += squares[self.first]
        gaps += squares[self.second]
        largest = squares[self.first].max() + squares[self.second].max()
        if gaps.min() <= _CANCELLED * largest:
            cancelled = gaps <= _CANCELLED * (squares[self.first] + squares[self.second])
            self._recompute(gaps, np.flatnonzero(cancelled), np.ones(self.classes.K))
        self._check_apart(gaps, np.ones(self.classes.K), "mean")
        return gaps

    @cached_property
    def squared_chords(self) -> PairValues:
        """The same for the centred means at length 1. They are undefined if two are parallel."""
        inverses = 1 / direction_lengths(self.classes)
        chords: PairValues = -2 * self.cosines
        chords += 2
        if chords.min() <= 2 * _CANCELLED:
            self._recompute(chords, np.flatnonzero(chords <= 2 * _CANCELLED), inverses)
        self._check_apart(chords, inverses, "direction from the global mean")
        return chords

    def _classes_of(self, pairs: IntArray) -> tuple[IntArray, IntArray]:
        """The two classes of some pairs, which are given as places in the flattened tile."""
        first, second = np.broadcast_arrays(self.first, self.second)
        return first.flat[pairs], second.flat[pairs]

    def _recompute(self, distances: PairValues, pairs: IntArray, scales: FloatArray) -> None:
        """Take some squared distances between scaled means from their differences."""
        for span in spans(len(pairs), CACHED_VALUES // self.classes.width):
            first, second = self._classes_of(pairs[span])
            differences = self._rows.means[first - self._rows.start] * scales[first, None]
            differences -= self._columns.means[second - self._columns.start] * scales[second, None]
            distances.flat[pairs[span]] = np.vecdot(differences, differences)

    def _check_apart(self, distances: PairValues, scales: FloatArray, what: str) -> None:
        closest = np.concatenate(self._classes_of(np.array([distances.argmin()])))
        if self.classes.cancel(closest, scales[closest] * [1, -1]):
            one, other = self.classes.labels[closest].tolist()
            raise UndefinedError(
                f"undefined: classes {one!r} and {other!r} have the same {what} "
                f"in {self.classes.name}"
            )


PairTerm: TypeAlias = Callable[[PairTile], PairValues]


def sweep(
    classes: ClassStatistics, terms: Collection[PairTerm]
) -> dict[PairTerm, Moments | UndefinedError]:
    """The moments of each term over all pairs of classes, or why it has none."""
    moments = dict.fromkeys(terms, Moments())
    errors: dict[PairTerm, UndefinedError] = {}
    for tile in _tiles(classes):
        for term in list(moments):
            try:
                moments[term] = moments[term].joined(Moments.of(term(tile)))
            except UndefinedError as error:
                errors[term] = UndefinedError(str(error))  # without the frames that hold the tile
                del moments[term]
        if not moments:
            break
    return {**moments, **errors}


def _tiles(classes: ClassStatistics) -> Iterator[PairTile]:
    for held in spans(classes.K, _HELD_CLASSES):
        rows = _Side(held.start, classes.centred(held)).tiles()
        for index, first in enumerate(rows):
            for second in rows[index:]:
                yield PairTile(classes, first, second)
        for start in range(held.stop, classes.K, TILE_SIDE):
            later = _Side(start, classes.centred(slice(start, start + TILE_SIDE)))
            for first in rows:
                yield PairTile(classes, first, later)
