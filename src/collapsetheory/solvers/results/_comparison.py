"""A network against the theory."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.errors import InputError
from collapsetheory.atlas import Bracket, bracket_among, references
from collapsetheory.measure.geometry import direction_distance, gram_distance
from collapsetheory.theory import DUFM, SchattenBound, Solution, lower_bound, schatten_bound
from collapsetheory.theory.model import check_problem

Gram: TypeAlias = Annotated[FloatArray, "class", "class"]

MATCH = 0.02  # the Gram distance under which two geometries count as the same
# A solution wider than this, and than twice the number of classes, is not built to be compared.
_WIDEST_BUILT = 2000


@dataclass(frozen=True)
class Comparison:
    """A network beside each closed form that applies to its problem.

    Attributes:
        loss: The network's objective.
        references: The losses of "DNC", "SRG", "best known", "optimum" and "lower bound".
        schatten: The Schatten bound, its hypothesis and its slack, or None for a variant that it
            does not cover.
        gram_distances: For "DNC" and "SRG", the distance in each layer between the class means'
            Gram matrices at norm 1, under the one relabelling that suits layer 2 best.
        bracket: The two sides of the optimum, or None for a variant that lacks either.
    """

    loss: float
    references: dict[str, float]
    schatten: SchattenBound | None
    gram_distances: dict[str, tuple[float, ...]]
    bracket: Bracket | None = None

    @property
    def gaps(self) -> dict[str, float]:
        """The loss minus each reference."""
        return {name: self.loss - value for name, value in self.references.items()}

    @property
    def geometry(self) -> str | None:
        """The name, DNC or SRG, if the Gram matrices are within 0.02 of that solution's.

        Layer 1 counts only if it is the last. Otherwise it is not unique: networks of equal loss
        can differ there by what the first ReLU cuts.
        """
        return next((name for name, found in self.gram_distances.items() if _match(found)), None)


def compare(p: DUFM, weights: Sequence[ArrayLike]) -> Comparison:
    """Hold any network against the closed forms and the bounds.

    Args:
        p: The problem.
        weights: ``[H1, W1, ..., WL]``, and the bias last if there is one.

    Examples:
        >>> import collapsetheory as ct
        >>> p = ct.DUFM(L=4, K=10)
        >>> compare(p, ct.srg(p).weights()).geometry
        'SRG'
    """
    check_problem(p)
    return _compared(p, weights, gram_matrices(p, weights))


def compare_geometries(p: DUFM, weights: Sequence[ArrayLike]) -> tuple[Comparison, dict[str, bool]]:
    """Return `compare`, and whether the Gram matrices are DNC's, SRG's and the best known's."""
    grams = gram_matrices(p, weights)
    found = _compared(p, weights, grams)
    distances = found.gram_distances | _gram_distances(p, grams, ("best known",))
    return found, {name: _match(by_layer) for name, by_layer in distances.items()}


def gram_matrices(p: DUFM, weights: Sequence[ArrayLike]) -> list[Gram]:
    """Return MᵀM, which is K × K, for the class means M of each of the layers 1 to L.

    Examples:
        >>> gram_matrices(DUFM(L=1, K=2), [[[2, 0], [0, 1]], np.eye(2)])[0].tolist()
        [[4.0, 0.0], [0.0, 1.0]]
    """
    means = [p.class_means(H) for H in p.features(weights)]
    return [M.T @ M for M in means]


class _Theory:
    """What is known of one problem. Each part is computed once, for all its runs."""

    def __init__(self, p: DUFM) -> None:
        self.solutions = references(p)
        self.losses = {name: solution.loss for name, solution in self.solutions.items()}
        self.bracket = None
        with suppress(InputError):  # some variants have no bound, or no known solution
            self.losses["lower bound"] = lower_bound(p)
        with suppress(InputError):
            self.bracket = bracket_among(p, self.solutions)
        self.comparable = {
            name
            for name, solution in self.solutions.items()
            if not solution.is_zero and solution.width <= max(_WIDEST_BUILT, 2 * p.K)
        }
        self._grams: dict[str, list[Gram]] = {}

    def grams(self, name: str) -> list[Gram]:
        if name not in self._grams:
            solution = self.solutions[name]
            self._grams[name] = gram_matrices(solution.problem, solution.weights())
        return self._grams[name]


_theory_of = lru_cache(maxsize=1)(_Theory)  # the runs of a batch mostly share their problem


def known_solutions(p: DUFM) -> dict[str, Solution]:
    """Return the solutions that `compare` holds a network against, without a second search."""
    return dict(_theory_of(p).solutions)


def _compared(p: DUFM, weights: Sequence[ArrayLike], grams: Sequence[Gram]) -> Comparison:
    schatten = None
    with suppress(InputError):  # it is for plain layers only
        schatten = schatten_bound(p, weights)
    return Comparison(
        loss=p.objective(weights),
        references=dict(_theory_of(p).losses),
        schatten=schatten,
        gram_distances=_gram_distances(p, grams, ("DNC", "SRG")),
        bracket=_theory_of(p).bracket,
    )


def _gram_distances(
    p: DUFM, grams: Sequence[Gram], names: Sequence[str]
) -> dict[str, tuple[float, ...]]:
    theory = _theory_of(p)
    return {
        name: _distances(grams, theory.grams(name)) for name in names if name in theory.comparable
    }


def _match(distances: tuple[float, ...]) -> bool:
    return bool(np.max(distances[1:] or distances) < MATCH)


def _distances(grams: Sequence[Gram], known: Sequence[Gram]) -> tuple[float, ...]:
    deciding_layer = min(1, len(grams) - 1)
    _, order = gram_distance(grams[deciding_layer], known[deciding_layer])
    relabelled = [G[np.ix_(order, order)] for G in grams]
    pairs = zip(relabelled, known, strict=True)
    return tuple(direction_distance(G, reference) if G.any() else np.nan for G, reference in pairs)
