"""The relabelling of classes that brings one Gram matrix closest to another.

This is a quadratic assignment problem. A beam search proposes relabellings, and exchanges of two
classes polish the best of them. Both matrices have norm 1.
"""

from typing import Annotated, TypeAlias

import numpy as np

from collapsetheory._core.arrays import FloatArray, IntArray

Gram: TypeAlias = Annotated[FloatArray, "class", "class"]
# Class i of the target is matched with class order[i].
Order: TypeAlias = Annotated[IntArray, "class"]

_BEAM_WORK = 2e7  # the beam's width times K³; fixes the cost of a match up to K of about 270
_WIDEST_BEAM = 256
_POLISHED = 8  # how many of the beam's proposals are polished
_SAME_ENTRY = 1e-15  # entries this close differ by rounding
_LEAST_GAIN = 1e-14  # an exchange that gains less is rounding, and could go on for ever
# Two classes look alike while their squared differences are below this share of the variance of
# the inner products, or below the floor where that variance is zero.
_LOOKALIKE_SHARE = 0.05
_LOOKALIKE_FLOOR = 1e-30


def best_order(gram: Gram, target: Gram) -> Order:
    """The best relabelling that the search finds."""
    unchanged = np.arange(len(gram))
    if _ignores_labels(gram) or _ignores_labels(target):
        return unchanged
    starts = [unchanged, *_beam_search(gram, target)[:_POLISHED]]
    polished = [_polished(start, gram, target) for start in starts]
    return min(polished, key=lambda order: distance_under(order, gram, target))


def distance_under(order: Order, gram: Gram, target: Gram) -> float:
    """The Frobenius distance after one relabelling."""
    return float(np.linalg.norm(gram[np.ix_(order, order)] - target))


def _off_diagonal(gram: Gram) -> FloatArray:
    return gram[~np.eye(len(gram), dtype=bool)]


def _ignores_labels(gram: Gram) -> bool:
    """Whether no relabelling changes the matrix."""
    if len(gram) < 2:
        return True
    return bool(max(np.ptp(np.diag(gram)), np.ptp(_off_diagonal(gram))) < _SAME_ENTRY)


def _squared_differences(first: FloatArray, second: FloatArray) -> Gram:
    return np.square(np.subtract.outer(first, second))


def _visiting_order(target: Gram) -> list[int]:
    """Each next class is the one that those before it tell apart from the most others."""
    resolution = _LOOKALIKE_SHARE * _off_diagonal(target).var() + _LOOKALIKE_FLOOR
    apart = _squared_differences(np.diag(target), np.diag(target))
    waiting = list(range(len(target)))
    visited = []
    while waiting:
        lookalikes = np.count_nonzero(apart[np.ix_(waiting, waiting)] < resolution, axis=1)
        chosen = waiting.pop(int(lookalikes.argmin()))
        visited.append(chosen)
        apart += _squared_differences(target[chosen], target[chosen])
    return visited


def _unlikeness(gram: Gram, target: Gram) -> Gram:
    """How badly each class of the target (rows) fits each of `gram`, whatever the others do.

    Sorted rows need no labels, so they warn early of a class matched into the wrong block.
    """
    rows = np.sort(gram, axis=1)
    target_rows = np.sort(target, axis=1)
    squares = np.add.outer(np.sum(target_rows**2, axis=1), np.sum(rows**2, axis=1))
    row_gaps: Gram = squares - 2 * target_rows @ rows.T
    return row_gaps + _squared_differences(np.diag(target), np.diag(gram))


def _beam_search(gram: Gram, target: Gram) -> Annotated[IntArray, "proposal", "class"]:
    """Match the target's classes one by one, keeping the cheapest partial matches; best first."""
    K = len(gram)
    width = int(np.clip(_BEAM_WORK / K**3, 1, _WIDEST_BEAM))
    unlikeness = _unlikeness(gram, target)
    visits = _visiting_order(target)
    matches = np.empty((1, 0), dtype=int)
    costs = np.zeros(1)
    for step, visit in enumerate(visits):
        misfits = gram[matches] - target[visit, visits[:step], None]
        extended = costs[:, None] + unlikeness[visit] + 2 * np.sum(misfits**2, axis=1)
        np.put_along_axis(extended, matches, np.inf, axis=1)  # no class is matched twice
        possible = len(costs) * (K - step)
        kept = np.argsort(extended, axis=None, kind="stable")[: min(width, possible)]
        parents, classes = np.divmod(kept, K)
        matches = np.column_stack([matches[parents], classes])
        costs = extended[parents, classes]
    return matches[:, np.argsort(visits)]


def _pair_gaps(gram: Gram) -> Gram:
    """G_ii + G_jj − G_ij − G_ji, which for a Gram matrix is the squared distance of i from j."""
    gaps: Gram = np.add.outer(np.diag(gram), np.diag(gram)) - gram - gram.T
    return gaps


def _polished(start: Order, gram: Gram, target: Gram) -> Order:
    """Make the best exchange of two classes until none brings `gram` closer to the target."""
    order = start.copy()
    current = gram[np.ix_(order, order)]
    product = current @ target
    target_gaps = _pair_gaps(target)
    while True:
        gains = _pair_gaps(current) * target_gaps - 2 * _pair_gaps(product)
        one, other = divmod(int(gains.argmax()), len(gram))
        if gains[one, other] < _LEAST_GAIN:
            return order
        product += np.outer(current[:, other] - current[:, one], target[one] - target[other])
        for array in (order, current, current.T, product):
            array[[one, other]] = array[[other, one]]
