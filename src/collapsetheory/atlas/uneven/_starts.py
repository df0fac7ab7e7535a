"""The networks from which the search for a best known solution starts."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from collapsetheory.atlas import cross_entropy
from collapsetheory.atlas._plain import plain_best
from collapsetheory.theory import DUFM, Construction
from collapsetheory.theory.uneven import (
    Network,
    Reduced,
    best_placed,
    kept_counts,
    placed,
    refitted,
)

_MOST_ENTRIES = 2 * 10**6  # in a layer's class means. A wider construction gives way to a narrower
_MOST_PLACED = 4  # constructions that are kept as starts
FEW_CLASSES = 40  # up to here the atlas answers at once, and one class's neurons matter
_OTHER_DECAYS = (0.4, 3)  # the factors by which they are lighter. They have other best ranks
_SHARING_LENGTH = 2  # of a class on all the others' neurons, in lengths of theirs
_FEW_GRADIENTS = 20  # with which each further start is refitted


def starts(reduced: Reduced) -> list[Network]:
    """Return refitted constructions, of which the first is the best placed one."""
    counts = kept_counts(reduced, fewest=2)
    if not reduced.has_ridge:
        stored = {_stored_count(count) for count in counts[1:]}
        counts = [reduced.K, *sorted(stored, reverse=True)]
    found = best_placed(reduced, lambda part: [_buildable(part)], counts)[:_MOST_PLACED]
    if found:
        found[0] = refitted(reduced, found[0], reduced.evaluations(found[0]))
    if reduced.K > FEW_CLASSES:
        return found

    others = [
        placed(reduced, _buildable(reduced.plain(reduced.K, factor)), np.arange(reduced.K))
        for factor in _OTHER_DECAYS
    ]
    p = reduced.problem
    if p.bias and p.loss_function.least_classes < p.K:
        others += _with_a_class_on_the_bias(reduced, _buildable(reduced.plain(p.K - 1)))
    return [*found, *(refitted(reduced, network, _FEW_GRADIENTS) for network in others)]


def _with_a_class_on_the_bias(reduced: Reduced, fewer: Construction) -> list[Network]:
    """A bias lets one class do without neurons of its own, at the origin or on all the others'."""
    all_but_last = placed(reduced, fewer, np.arange(reduced.K - 1))
    networks = [all_but_last]
    if not reduced.problem.is_balanced:
        networks.append(placed(reduced, fewer, np.arange(1, reduced.K)))

    X, *hidden = all_but_last.factors
    mean = X.mean(axis=1)
    if mean.any():
        length = _SHARING_LENGTH * np.linalg.norm(X[:, -2])
        X = np.column_stack([X[:, :-1], mean * (length / np.linalg.norm(mean))])
        networks.append(all_but_last.as_one_piece([X, *hidden]))
    return networks


def _stored_count(count: int) -> int:
    """The next fewer classes for which the atlas holds networks, within its range."""
    if count > cross_entropy.CLASSES[-1]:
        return count
    return max(stored for stored in cross_entropy.CLASSES if stored <= count)


@lru_cache(maxsize=32)  # a problem with a bias and the one without ask for the same
def _buildable(p: DUFM) -> Construction:
    best, widest = plain_best(p), max(_MOST_ENTRIES // p.K, p.K)
    return best if best.width <= widest else plain_best(replace(p, width=widest))
