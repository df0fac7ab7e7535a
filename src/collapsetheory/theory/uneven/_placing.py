"""Which classes a construction of the plain problem serves, and in which of its places."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from collapsetheory._core.arrays import IntArray
from collapsetheory.theory.arithmetic import FLOAT
from collapsetheory.theory.model import DUFM, Construction
from collapsetheory.theory.uneven._lengths import refitted
from collapsetheory.theory.uneven._network import Network, Piece
from collapsetheory.theory.uneven._reduced import Reduced

_FEWER = 0.85  # each count of kept classes is this share of the one before
_PATIENCE = 2  # counts in a row that do not improve on the best, after which fewer are not tried
_LIGHTER_BY = 3  # a block that is zero in the plain problem is also started from a lighter decay
_MOST_PLACED, _TRIAL_EVALUATIONS = 8, 8  # constructions, and the gradients that rank each placing
_TRIAL_WORK = 2e8  # of all trials, in units of `Reduced.work`


class _Rated(NamedTuple):
    estimate: float
    plain: Construction


def kept_counts(reduced: Reduced, fewest: int) -> list[int]:
    """Return the numbers of largest classes to try to serve, from K down.

    Examples:
        >>> kept_counts(Reduced(DUFM(L=3, K=10, n=range(1, 11))), fewest=4)
        [10, 8, 6, 5, 4]
    """
    counts = [reduced.K]
    while not reduced.problem.is_balanced and int(_FEWER * counts[-1]) >= fewest:
        counts.append(int(_FEWER * counts[-1]))
    return counts


def placed(reduced: Reduced, plain: Construction, classes: IntArray) -> Network:
    """Return a construction's network, with `classes` in its places and the others at zero."""
    M1, *hidden, rows = plain.weights()
    X = np.zeros((len(M1), reduced.K))
    X[:, classes] = M1 * reduced.roots[classes]
    classifier = np.zeros((reduced.K, rows.shape[1]))
    classifier[classes] = rows
    pieces = tuple(
        Piece(own, block.widths, is_orthogonal=block.is_filler)
        for own, block in zip(_by_block(plain, classes), plain.blocks, strict=True)
    )
    bias = np.zeros((reduced.K, 1))
    return Network([X, *hidden], classifier, bias, pieces, plain.origin, plain.citation)


def _placings(reduced: Reduced, plain: Construction, classes: IntArray) -> list[IntArray]:
    """Return the orders to try: by size, and its reverse within the blocks and over all places.

    SRG's first places are the edges at one vertex, and its last ones those of a small clique.
    """
    within = np.concatenate([own[::-1] for own in _by_block(plain, classes)])
    orders = (within, classes, classes[::-1])
    return list({reduced.shares[order].tobytes(): order for order in orders}.values())


def best_placed(
    reduced: Reduced, solve: Callable[[DUFM], Sequence[Construction]], counts: Sequence[int]
) -> list[Network]:
    """Return the most promising constructions, each in its best placing, the best first.

    They are only roughly refitted.

    Args:
        reduced: The problem.
        solve: Gives constructions for a plain problem.
        counts: The numbers of largest classes to try to serve.
    """
    networks, work = [], 0.0
    for plain in _most_promising(reduced, solve, counts)[:_MOST_PLACED]:
        trials: list[Network] = []
        for classes in _placings(reduced, plain, np.arange(plain.problem.K)):
            if not trials or work < _TRIAL_WORK:
                start = placed(reduced, plain, classes)
                trials.append(refitted(reduced, start, _TRIAL_EVALUATIONS))
                work += reduced.work(trials[-1])
        networks.append(min(trials, key=reduced.loss))
        if work >= _TRIAL_WORK:
            break
    return sorted(networks, key=reduced.loss)


def _most_promising(
    reduced: Reduced, solve: Callable[[DUFM], Sequence[Construction]], counts: Sequence[int]
) -> list[Construction]:
    """The constructions for ever fewer classes, in the order of their estimated losses."""
    rated: list[_Rated] = []
    for tried, count in enumerate(counts):
        recent = counts[:tried][-_PATIENCE:]
        if rated and rated[0].plain.problem.K not in recent:
            break
        found = solve(reduced.plain(count))
        rated += [_Rated(_estimate(reduced, plain), plain) for plain in found if not plain.is_zero]
        if any(0 in plain.scales for plain in found):
            least = min(_estimate(reduced, plain) for plain in found)
            lighter = solve(reduced.plain(count, _LIGHTER_BY))
            rated += [_Rated(least, plain) for plain in lighter if not plain.is_zero]
        rated.sort(key=lambda one: one.estimate)
    return [one.plain for one in rated]


def _estimate(reduced: Reduced, plain: Construction) -> float:
    """The loss as a share of the zero network's, if the classes served were all of one size."""
    p = plain.problem
    served = float(reduced.shares[: p.K].sum())
    return served * plain.loss / float(p.loss_function.zero_loss(FLOAT, p.K)) + 1 - served


def _by_block(plain: Construction, classes: IntArray) -> list[IntArray]:
    return np.split(classes, np.cumsum([block.K for block in plain.blocks])[:-1])
