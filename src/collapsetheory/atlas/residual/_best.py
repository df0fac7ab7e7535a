"""The choice among the collapsed solution, amplified plain networks, and descent from those."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np

from collapsetheory._core.errors import InputError
from collapsetheory.atlas import store
from collapsetheory.atlas._plain import VANISHING_DECAY, plain_best
from collapsetheory.atlas.residual._amplified import Amplified
from collapsetheory.atlas.residual._codes import Start, amplified_codes
from collapsetheory.atlas.residual._cores import Core, last_two_layers
from collapsetheory.atlas.residual._descent import (
    Descended,
    affordable_steps,
    cut_to_width,
    descents_from,
)
from collapsetheory.atlas.residual._variants import can_descend, searched
from collapsetheory.theory import DUFM, Solution, dnc
from collapsetheory.theory.families import Cap
from collapsetheory.theory.model import MAX_DENSE_CLASSES, lowest
from collapsetheory.theory.uneven import Reduced, Refitted, at_rest, is_uneven, without_bias

# The deeper a plain solution, the lower its rank, and the more its last layer costs.
_DEPTHS_OF_CORES: Sequence[int] = (3, 4, 6, 8, 12, 16)
_BEST_DEPTH_SHARE = 0.7  # of L; the core of about this depth is usually the best
_HIDDEN_WIDTH = 2  # times √K, about the most that such a solution has
_FEWEST_CLASSES = 3  # with two, no plain solution has a hidden layer of rank below K
_KEPT_CORES = 24  # each serves every depth and decay
_MOST_BUILT_ENTRIES = 5 * 10**7  # of a solution whose matrices are built, to cut or to refit them

_START_WIDTH = 2.5  # the neurons for each class in a descent
_CAP_DIMENSIONS = (1, 2, 3)  # of further starts, as the atlas has no core of these ranks at some K
_CAP_DEPTH = 3  # the least at which a cap has a hidden layer
_LIGHT = 0.1  # starts are built at no more than this share of DNC's threshold, lest they be zero
_WITHIN_REACH = 1.3  # times DNC's loss; a descent has lowered the best start's by 15% at most

_LEAST_RANK, _RANK_STEP = 2, 1.25  # of the codes, and the factor from one rank to the next
_AMPLE_RANK = 40  # above the best rank under cross-entropy, unless the network is shallow


def residual_best(p: DUFM) -> Solution:
    """Return `best_known` for a residual problem without hidden biases."""
    p.require("best_known with residual blocks", "residual", "width", "loss", "bias", "n")
    if p.loss_function.needs_full_rank and not is_uneven(p):
        return _even_best(p)
    return _searched_best(p)


def _searched_best(p: DUFM) -> Solution:
    """Search from codes of several ranks, and from the best that is known of the even problem."""
    needs_full_rank = p.loss_function.needs_full_rank
    p.require_width("best_known with residual blocks", p.K if needs_full_rank else _LEAST_RANK)
    ranks = [p.K] if needs_full_rank else _ranks_of_codes(p)
    if not can_descend(p, p.K if needs_full_rank else min(ranks[-1], _AMPLE_RANK)):
        raise InputError(
            f"with {' and '.join(p.departures.values())}, best_known is a search, and L={p.L} with "
            f"K={p.K} is too large for it. ct.train finds solutions by gradient descent"
        )
    reduced = Reduced(p)
    ranks = [rank for rank in ranks if can_descend(p, rank)]
    starts = amplified_codes(p, ranks) if p.K > 1 else []  # a code parts classes

    even = replace(without_bias(p), n=1, feature_decay=p.collapsed_decays[0])
    known = _even_best(even) if needs_full_rank else _beside_the_shortcuts(even)
    if p.allows_width(known.width) and _can_be_built(known):
        starts.append(Start(known.weights(), np.zeros((p.K, 1)), known.origin))
    found: list[Solution] = []
    with suppress(InputError):  # for unequal classes, or too few neurons
        found.append(dnc(p))
    only_bias = Refitted(reduced, at_rest(reduced, reduced.zero()))
    return lowest(*found, only_bias, searched(reduced, starts))


def _ranks_of_codes(p: DUFM) -> list[int]:
    highest = min(p.K, p.width or p.K)
    count = 1 + math.ceil(math.log(highest / _LEAST_RANK, _RANK_STEP))
    return sorted(set(np.geomspace(_LEAST_RANK, highest, count).round().astype(int).tolist()))


def _beside_the_shortcuts(p: DUFM) -> Amplified:
    return Amplified.best(p, Core(plain_best(replace(p, residual=False)).blocks))


def _even_best(p: DUFM) -> Solution:
    """Return the best under the squared loss, with equal classes and no bias."""
    collapsed = dnc(p)
    if p.K < _FEWEST_CLASSES:
        return collapsed
    built = _amplified(p, _cores(p))
    found: list[Solution] = [solution for solution in built if p.allows_width(solution.width)]
    if built and not p.allows_width(built[0].width) and _can_be_built(built[0]):
        found.append(cut_to_width(built[0]))
    return lowest(collapsed, *found, *_descents(collapsed))


def _can_be_built(solution: Solution) -> bool:
    return solution.problem.L * solution.width**2 <= _MOST_BUILT_ENTRIES


def _cores(p: DUFM) -> list[Core]:
    """Return the plain problem's own solution, and the last two layers of those at some depths."""
    room = None  # for a core's last layer, beside its hidden one
    if p.width is not None:
        room = max(p.width - math.ceil(_HIDDEN_WIDTH * math.sqrt(p.K)), p.K)
    own = plain_best(replace(p, residual=False, width=room))
    depths = _DEPTHS_OF_CORES
    if store.MOST_CLASSES < p.K <= MAX_DENSE_CLASSES:  # each core then takes many seconds
        depths = (min(depths, key=lambda depth: abs(depth - _BEST_DEPTH_SHARE * p.L)),)
    return [Core(own.blocks), *(_short_core(L, p.K, room) for L in depths)]


@lru_cache(maxsize=_KEPT_CORES)
def _short_core(L: int, K: int, room: int | None) -> Core:
    return last_two_layers(plain_best(DUFM(L, K, weight_decay=VANISHING_DECAY, width=room)).blocks)


def _amplified(p: DUFM, cores: Sequence[Core]) -> list[Amplified]:
    """Return the best solution at each rank, with the best of all first."""
    found = []
    for core in cores:
        with suppress(InputError):  # the core's own decay can fall below any that a problem takes
            found.append(Amplified.best(p, core))
    by_rank: dict[int, Amplified] = {}
    for solution in sorted(found, key=lambda solution: solution.loss):
        by_rank.setdefault(solution.rank, solution)
    return list(by_rank.values())


def _descents(collapsed: Solution) -> list[Descended]:
    """Return the ends of some descents, if the problem is small and a start is near enough."""
    p = collapsed.problem
    width = round(min(_START_WIDTH * p.K, p.width or math.inf))
    if not affordable_steps(p, width):
        return []
    share = min(_LIGHT * collapsed.threshold / p.mean_decay, 1)
    first, *decays = (share * decay for decay in p.decays)
    try:
        light = replace(p, weight_decay=decays, feature_decay=first, width=width)
    except InputError:  # a decay would fall below any that a problem takes
        return []
    caps = [
        last_two_layers([Cap(p.K, d).block(_CAP_DEPTH)]) for d in _CAP_DIMENSIONS if d + 1 < p.K
    ]
    starts = _amplified(light, [*_cores(light), *caps])
    near = _WITHIN_REACH * dnc(light).loss
    starts = [start for start in starts if not start.is_zero]
    return descents_from(p, starts, width) if starts and starts[0].loss < near else []
