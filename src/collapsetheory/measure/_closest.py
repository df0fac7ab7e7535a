"""Which known solution a set of class means resembles."""

from typing import NamedTuple

import numpy as np

from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError
from collapsetheory.measure.geometry import gram_distance
from collapsetheory.theory import DUFM, dnc, srg

MAX_CLASSES = 500
_TIE = 1e-9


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
    order: np.ndarray
    distances: dict[str, float]
    origin: str


class Known:
    """The Gram matrices of a problem's known solutions, in one layer or in all of them."""

    def __init__(self, problem: DUFM, layer: int | None = None) -> None:
        from collapsetheory.atlas import best_known

        if not isinstance(problem, DUFM):
            raise InputError(f"problem must be a DUFM, got {type(problem).__name__}")
        self.K = whole("K, to find the closest solution,", problem.K, 2, MAX_CLASSES)
        whole(
            f"L, to find the closest solution of {self.K} classes,", problem.L, 1, 20_000 // self.K
        )
        solutions = {"DNC": dnc(problem)}
        if problem.L >= 2 and problem.K >= 4:
            solutions["SRG"] = srg(problem)
        solutions["atlas"] = best_known(problem)
        wanted = range(1, problem.L + 1) if layer is None else [whole("layer", layer, 1, problem.L)]
        self.origins = {name: solution.origin for name, solution in solutions.items()}
        self.grams = []
        for name, solution in solutions.items():
            features = problem.features(solution.weights())
            for l in wanted:
                if (M := problem.class_means(features[l - 1])).any():
                    self.grams.append((name, l, M.T @ M))
        if not self.grams:
            raise InputError(
                "every known solution of this problem is zero; use a smaller weight decay"
            )

    def closest(self, means: np.ndarray) -> Closest:
        """Match class means, given as classes × features."""
        if len(means) != self.K:
            raise InputError(f"labels must have the problem's {self.K} classes, got {len(means)}")
        G = means @ means.T
        matches = [(name, l, *gram_distance(G, gram)) for name, l, gram in self.grams]
        distances: dict[str, float] = {}
        for name, _, distance, _ in matches:
            distances[name] = min(distance, distances.get(name, np.inf))
        best = next(match for match in matches if match[2] <= min(distances.values()) + _TIE)
        return Closest(*best, distances, self.origins[best[0]])
