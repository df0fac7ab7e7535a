"""The choice among the collapsed solution, amplified plain networks, and descent from those."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from collapsetheory._core.errors import InputError
from collapsetheory.atlas import store
from collapsetheory.atlas._plain import VANISHING_DECAY, plain_best
from collapsetheory.atlas.residual._amplified import Amplified
from collapsetheory.atlas.residual._cores import Core, last_two_layers
from collapsetheory.atlas.residual._descent import (
    Descended,
    affordable_steps,
    cut_to_width,
    descents_from,
)
from collapsetheory.theory import DUFM, Solution, dnc
from collapsetheory.theory.families import Cap
from collapsetheory.theory.model import MAX_DENSE_CLASSES, lowest

# The deeper a plain solution, the lower its rank, and the more its last layer costs.
_DEPTHS_OF_CORES: Sequence[int] = (3, 4, 6, 8, 12, 16)
_BEST_DEPTH_SHARE = 0.7  # of L; the core of about this depth is usually the best
_HIDDEN_WIDTH = 2  # times √K, about the most that such a solution has
_FEWEST_CLASSES = 3  # with two, no plain solution has a hidden layer of rank below K
_KEPT_CORES = 24  # each serves every depth and decay
_MOST_CUT_ENTRIES = 5 * 10**7  # of a solution whose matrices are built to cut it to a width

_START_WIDTH = 2.5  # the neurons for each class in a descent
_CAP_DIMENSIONS = (1, 2, 3)  # of further starts, as the atlas has no core of these ranks at some K
_CAP_DEPTH = 3  # the least at which a cap has a hidden layer
_LIGHT = 0.1  # starts are built at no more than this share of DNC's threshold, lest they be zero
_WITHIN_REACH = 1.3  # times DNC's loss; a descent has lowered the best start's by 15% at most


def residual_best(p: DUFM) -> Solution:
    """Return `best_known` for a residual problem."""
    p.require("best_known with residual blocks", "residual", "width")
    collapsed = dnc(p)
    if p.K < _FEWEST_CLASSES:
        return collapsed
    built = _amplified(p, _cores(p))
    found: list[Solution] = [solution for solution in built if p.allows_width(solution.width)]
    if built and not p.allows_width(built[0].width) and _can_be_cut(built[0]):
        found.append(cut_to_width(built[0]))
    return lowest(collapsed, *found, *_descents(collapsed))


def _can_be_cut(solution: Amplified) -> bool:
    return solution.problem.L * solution.width**2 <= _MOST_CUT_ENTRIES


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
