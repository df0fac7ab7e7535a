"""The lowest of the refitted constructions, their descents and the solution without the bias."""

from contextlib import suppress
from functools import lru_cache

from collapsetheory._core.errors import InputError
from collapsetheory.atlas._plain import plain_best
from collapsetheory.atlas.uneven._polish import polished
from collapsetheory.atlas.uneven._starts import FEW_CLASSES, starts
from collapsetheory.theory import DUFM, Solution, UnknownOptimumError, dnc, optimum, srg
from collapsetheory.theory.model import lowest
from collapsetheory.theory.uneven import (
    Network,
    Reduced,
    Refitted,
    UnusedBiases,
    at_rest,
    one_layer_optimum,
    orthogonal_network,
    refitted,
    without_bias,
)


def uneven_best(p: DUFM) -> Solution:
    """Return `best_known` for a problem with a last bias or unequal classes."""
    with suppress(UnknownOptimumError):
        if p.is_linear:
            return optimum(p)
    p.require("best_known", "loss", "bias", "n", "width")
    if p.L == 1:
        return one_layer_optimum(p)
    reduced = Reduced(p)
    found: list[Solution] = []
    for solve in (dnc, srg):
        with suppress(InputError):  # for too few classes or neurons
            found.append(solve(p))
    if p.bias and p.is_balanced:  # it may be too wide to be built, and so to be refitted
        found.append(UnusedBiases(p, plain_best(without_bias(p))))
    return lowest(*found, Refitted(reduced, _searched(p)))


@lru_cache(maxsize=4)  # two problems, each with its bias and without
def _searched(p: DUFM) -> Network:
    reduced = Reduced(p)
    starts_without_bias = p.bias and not p.is_balanced
    # With many classes a bias changes little, and the search without it has tried the starts.
    networks = [] if starts_without_bias and p.K > FEW_CLASSES else starts(reduced)
    with suppress(InputError):
        if isinstance(graph := srg(p), Refitted):
            networks.append(graph.network)
    if p.allows_width(p.K):
        networks.append(orthogonal_network(p))
    if starts_without_bias:
        unbiased = _searched(without_bias(p))
        networks.append(refitted(reduced, unbiased, reduced.evaluations(unbiased)))
    networks.append(at_rest(reduced, reduced.zero()))
    return polished(reduced, networks)
