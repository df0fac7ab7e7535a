"""Which known solution of a problem a set of class means resembles."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory.atlas import best_known
from collapsetheory.measure._collapse.classes import Means
from collapsetheory.measure._relabelling import Gram, Order
from collapsetheory.measure.geometry import gram_distance
from collapsetheory.theory import DUFM, Solution, dnc, srg

# Each layer of each solution is built, and costs one search over the relabellings.
_MOST_CLASSES = 500
_MOST_LAYERS_TIMES_CLASSES = 20_000
_FEWEST_SRG_LAYERS = 2
_FEWEST_SRG_CLASSES = 4
_TIE = 1e-9  # distances this close are equal
_SAME_LAYER = 1e-13  # Gram matrices of norm 1 that are this close differ by rounding


class Closest(NamedTuple):
    """The known solution nearest to a layer.

    Attributes:
        name: "DNC", "SRG" or "atlas". A tie goes to the earlier of these.
        layer: Which of its layers, from 1 to L.
        distance: The Frobenius distance between Gram matrices of class means, each of norm 1.
            It is 0 for a match and at most √2 for non-negative features.
        order: Class i of the solution matches class ``order[i]`` of the sorted labels.
        distances: The distance to each solution.
        origin: What the solution is made of.
    """

    name: str
    layer: int
    distance: float
    order: Order
    distances: dict[str, float]
    origin: str


class _KnownLayer(NamedTuple):
    solution: str
    origin: str
    layer: int
    gram: Gram


class KnownSolutions:
    """The Gram matrices of a problem's known solutions, in one layer or in all of them."""

    def __init__(self, problem: DUFM, layer: int | None = None) -> None:
        if not isinstance(problem, DUFM):
            raise InputError(f"problem must be a DUFM, got {type(problem).__name__}")
        self._K = whole("K, to find the closest solution,", problem.K, 2, _MOST_CLASSES)
        deepest = _MOST_LAYERS_TIMES_CLASSES // self._K
        L = whole(f"L, to find the closest solution of {self._K} classes,", problem.L, 1, deepest)
        wanted = range(1, L + 1) if layer is None else [whole("layer", layer, 1, L)]
        self._layers = [
            _KnownLayer(name, solution.origin, number, gram)
            for name, solution in _solutions(problem).items()
            for number, gram in _distinct_grams(problem, solution, wanted)
        ]
        if not self._layers:
            raise InputError(
                "every known solution of this problem is zero; use a smaller weight decay"
            )

    def closest(self, means: Means) -> Closest:
        """Match class means against every layer."""
        if len(means) != self._K:
            raise InputError(f"labels must have the problem's {self._K} classes, got {len(means)}")
        gram = means @ means.T
        distances: dict[str, float] = {}
        matches = []
        for known in self._layers:
            distance, order = gram_distance(gram, known.gram)
            distances[known.solution] = min(distance, distances.get(known.solution, np.inf))
            matches.append(
                Closest(known.solution, known.layer, distance, order, distances, known.origin)
            )
        least = min(distances.values())
        return next(match for match in matches if match.distance <= least + _TIE)


def _solutions(p: DUFM) -> dict[str, Solution]:
    solutions: dict[str, Solution] = {"DNC": dnc(p)}
    if p.L >= _FEWEST_SRG_LAYERS and p.K >= _FEWEST_SRG_CLASSES:
        solutions["SRG"] = srg(p)
    solutions["atlas"] = best_known(p)
    return solutions


def _distinct_grams(
    p: DUFM, solution: Solution, layers: Sequence[int]
) -> Iterator[tuple[int, Gram]]:
    """Each layer's number and Gram matrix, unless it is zero or a multiple of the one before."""
    features = p.features(solution.weights())
    previous = np.zeros((p.K, p.K))
    for layer in layers:
        M = p.class_means(features[layer - 1])
        if not M.any():
            continue
        gram = M.T @ M
        unit = gram / np.linalg.norm(gram)
        if np.linalg.norm(unit - previous) > _SAME_LAYER:
            previous = unit
            yield layer, gram
