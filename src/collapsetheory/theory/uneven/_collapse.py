"""DNC with a bias or with unequal classes."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory.theory._citations import LOW_RANK_PAPER, derived_from
from collapsetheory.theory.model import CLASSIC_VARIANTS, DUFM, EVEN_VARIANTS, Solution, lowest
from collapsetheory.theory.optima import Orthogonal, Simplex, UnknownOptimumError, optimum
from collapsetheory.theory.uneven._free import one_layer_network
from collapsetheory.theory.uneven._lengths import at_rest
from collapsetheory.theory.uneven._network import Network, Piece
from collapsetheory.theory.uneven._reduced import Reduced
from collapsetheory.theory.uneven._solutions import Refitted, UnusedBiases, without_bias


def uneven_dnc(p: DUFM) -> Solution:
    """Return `dnc`, for a problem with a last bias or unequal classes."""
    p.require("DNC", *CLASSIC_VARIANTS)
    with suppress(UnknownOptimumError):
        if p.is_linear:
            return optimum(p)
    # A bias that treats all classes alike changes nothing under cross-entropy.
    has_idle_bias = p.is_balanced and p.loss_function.ignores_common_shift
    if p.is_linear and has_idle_bias and not p.nonnegative:
        return UnusedBiases(p, Simplex(without_bias(p)))
    if p.is_linear and p.L > 1:
        p.require("DNC in a deep linear network", *EVEN_VARIANTS)
    if p.is_linear and not p.nonnegative:
        p.require_width("DNC", p.K - 1)
        return one_layer_optimum(p)

    p.require_width("DNC", p.K)
    if p.bias and not has_idle_bias:
        return Refitted(Reduced(p), orthogonal_network(p))
    unbiased = Orthogonal(without_bias(p), derived_from(LOW_RANK_PAPER))
    return UnusedBiases(p, unbiased) if p.bias else unbiased


@lru_cache(maxsize=1)  # it is both DNC and the best known solution
def _kept_one_layer_network(p: DUFM) -> Network:
    return one_layer_network(Reduced(p))


def one_layer_optimum(p: DUFM) -> Solution:
    """Return the numerical optimum at L = 1."""
    found = Refitted(Reduced(p), _kept_one_layer_network(p))
    with suppress(UnknownOptimumError):  # so that a descent's last digits never lose to this
        return lowest(found, UnusedBiases(p, optimum(without_bias(p))))
    return found


@lru_cache(maxsize=1)  # the search for the best known solution starts from it too
def orthogonal_network(p: DUFM) -> Network:
    """Return DNC without a bias, refitted. With one, a dropped class gets a second chance."""
    reduced = Reduced(p)
    unbiased = Orthogonal(replace(without_bias(p), width=None), LOW_RANK_PAPER)
    counts = np.unique(reduced.shares, return_counts=True)[1][::-1]
    outputs = np.repeat(unbiased.scales, counts)
    starts = [np.zeros(p.K), outputs]
    if p.bias and not outputs.all():
        usual_size = 1 if reduced.has_ridge else 1 + math.log(p.K)  # of a kept class's outputs
        starts.append(np.where(outputs > 0, outputs, usual_size))
    ends = (at_rest(reduced, _orthogonal(reduced, sizes)) for sizes in starts)
    return min(ends, key=reduced.loss)


def _orthogonal(reduced: Reduced, sizes: FloatArray) -> Network:
    """The cheapest network whose outputs for class k are ``sizes[k]`` times its target."""
    L, K = reduced.L, reduced.K
    kept = np.arange(max(int(np.count_nonzero(sizes)), 1))  # zero has one dead neuron
    targets = np.eye(K, len(kept)) - (0 if reduced.has_ridge else 1 / K)
    norm = np.linalg.norm(targets[:, 0])
    gains = (norm * sizes * reduced.roots)[kept] ** (1 / (L + 1))
    factors = [gains[:, None] * np.eye(len(kept), K), *[np.diag(gains)] * (L - 1)]
    piece = Piece(kept, (len(kept),) * L, is_orthogonal=True)
    classifier = targets / norm * gains
    return Network(factors, classifier, np.zeros((K, 1)), (piece,), f"DNC({K})", LOW_RANK_PAPER)
