"""A network against the theory."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from collapsetheory._core.errors import InputError
from collapsetheory.atlas import references
from collapsetheory.measure.geometry import gram_distance
from collapsetheory.theory import (
    DUFM,
    SchattenBound,
    lower_bound,
    schatten_bound,
)

MATCH = 0.02  # the Gram distance under which two geometries count as the same


@dataclass(frozen=True)
class Comparison:
    """A network beside each closed form that applies to its problem.

    Attributes:
        loss: The network's objective.
        references: The losses of "DNC", "SRG", "best known", "optimum" and "lower bound".
        schatten: The Schatten bound, its hypothesis and its slack.
        gram_distances: For "DNC" and "SRG", the distance in each layer between the class means'
            Gram matrices at norm 1, under the one relabelling that suits layer 2 best.
    """

    loss: float
    references: dict[str, float]
    schatten: SchattenBound
    gram_distances: dict[str, tuple[float, ...]]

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
        distances = self.gram_distances.items()
        matches = (name for name, found in distances if np.max(found[1:] or found) < MATCH)
        return next(matches, None)


def compare(p: DUFM, weights: Sequence[ArrayLike]) -> Comparison:
    """Hold any network against the closed forms and the bounds.

    Examples:
        >>> import collapsetheory as ct
        >>> p = ct.DUFM(L=4, K=10)
        >>> compare(p, ct.srg(p).weights()).geometry
        'SRG'
    """
    solutions, grams = references(p), gram_matrices(p, weights)
    losses = {name: s.loss for name, s in solutions.items()}
    with suppress(InputError):
        losses["lower bound"] = lower_bound(p)
    distances: dict[str, tuple[float, ...]] = {}
    for name in ("DNC", "SRG"):
        if name in solutions and not solutions[name].is_zero:
            theirs = gram_matrices(p, solutions[name].weights())
            order = np.ix_(*[gram_distance(grams[:2][-1], theirs[:2][-1])[1]] * 2)
            distances[name] = tuple(map(_distance, (G[order] for G in grams), theirs))
    return Comparison(p.objective(weights), losses, schatten_bound(p, weights), distances)


def gram_matrices(p: DUFM, weights: Sequence[ArrayLike]) -> list[np.ndarray]:
    """Return the K x K Gram matrix of each layer's class means."""
    return [M.T @ M for M in map(p.class_means, p.features(weights))]


def _distance(G: np.ndarray, reference: np.ndarray) -> float:
    if not G.any():
        return np.nan
    return float(np.linalg.norm(G / np.linalg.norm(G) - reference / np.linalg.norm(reference)))
