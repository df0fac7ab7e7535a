"""How large each of a network's factors will be, judged from its decays and layers alone.

A factor's *size* is its squared norm over K. Where growing by a share of itself is worth the same
in every factor, one of decay λ has the size μ/λ, for one μ. That μ is the one at which a class
gets an output of about 1. In the default model it is the problem's `mean_decay`.

Training takes its start and its coordinates from this. A poor estimate only costs steps.
"""

import math
from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np

from collapsetheory._core.arrays import BoolArray, FloatArray
from collapsetheory.theory import DUFM
from collapsetheory.theory.arithmetic import FLOAT, floats
from collapsetheory.theory.reduction import gain_at

# Where no factor has a decay, the factors are sized as if they had this one.
_NOMINAL_DECAY = 1e-4
# A free factor under a LayerNorm gains by growing for ever, but only a share ε / variance. So it
# gets a variance of this many ε, and at least 1.
_FREE_VARIANCE = 1e6
# A factor under a LayerNorm keeps its full rate down to this share of its expected size.
_FULL_RATE_FROM = 0.3
_LEAST_SLOWING = 1e-12  # so that a factor of zero still has a length
# Along shortcuts the hidden biases add up. At their full rate, they soon give all features an
# offset that makes the problem sharp.
_SHORTCUT_BIAS_SLOWING = 5
_PROBLEMS_REMEMBERED = 1024


class Scales(NamedTuple):
    """The scales of one problem.

    Attributes:
        common_decay: μ.
        ratios: What each parameter's rate is multiplied by. For a factor with a decay it is μ/λ.
        start_sizes: The size of H1, W1, ..., WL at a random start.
    """

    common_decay: float
    ratios: Annotated[FloatArray, "parameter"]
    start_sizes: Annotated[FloatArray, "factor"]


@lru_cache(maxsize=_PROBLEMS_REMEMBERED)
def scales_of(p: DUFM, widths: tuple[int, ...]) -> Scales:
    """Return the scales of a problem whose layers have these widths.

    Examples:
        >>> scales_of(DUFM(L=1, K=3, weight_decay=0.01, feature_decay=0.04), (3,)).ratios.round(9)
        array([0.5, 2. ])
    """
    network, n = p.architecture, p.N / p.K
    decays = _with_stand_ins(p)
    common = _common_decay(p, decays, widths[-1])
    ratios = common / decays
    if network.norm_eps is not None:
        variance = max(_FREE_VARIANCE * network.norm_eps, 1)
        is_free = _is_under_a_norm(p) & (np.array(p.decays[: p.L + 1]) == 0)
        ratios[is_free] = variance * np.append(n * widths[0], np.ones(p.L))[is_free]

    sizes, hidden = ratios.copy(), slice(1, p.L)
    if network.residual:
        branches = _block_gains(ratios[hidden])
        if network.norm_eps is not None:  # larger ones would bury the features that they add to
            branches = np.minimum(branches, 1 / p.L)
        sizes[hidden] = branches**2
    return Scales(common, np.append(ratios, _bias_ratios(p, ratios, widths)), sizes)


def ratios_at(
    p: DUFM,
    first_width: int,
    ratios: Annotated[FloatArray, "run", "parameter"],
    squared_norms: Annotated[FloatArray, "run", "parameter"],
) -> Annotated[FloatArray, "run", "parameter"]:
    """Return the ratios of networks with LayerNorm that have come to these squared norms.

    The decay shrinks a factor whose scale a LayerNorm undoes, until ε matters. Its curvature grows
    as the inverse of its size, so its rate has to fall with that size, or it would stall the rest.
    """
    factors = slice(p.L + 1)
    shares = squared_norms[:, factors] / (p.K * _FULL_RATE_FROM * ratios[:, factors])
    slowing = np.ones(ratios.shape)
    slowing[:, factors] = np.where(_is_under_a_norm(p), np.fmin(shares, 1), 1)
    if p.architecture.has_hidden_bias:  # each is as sharp as the product that it is added to
        slowing[:, p.architecture.hidden_biases] = slowing[:, 1 : p.L]
        variances = squared_norms[:, 0] / (p.N * first_width)
        slowing[:, p.L + 1] *= variances / (variances + p.layer_norm_eps)
    return np.asarray(ratios * np.fmax(slowing, _LEAST_SLOWING))


def _is_under_a_norm(p: DUFM) -> Annotated[BoolArray, "factor"]:
    """Which of H1 to WL have a scale that LayerNorm undoes. Beside a shortcut it does not."""
    return np.arange(p.L + 1) < (1 if p.residual else p.L)


def _with_stand_ins(p: DUFM) -> Annotated[FloatArray, "factor"]:
    """The decays of H1 to WL, with the geometric mean of the others in place of a zero."""
    decays = np.array(p.decays[: p.L + 1])
    if not p.has_zero_decay:
        return decays
    copies = np.append(p.N / p.K, np.ones(p.L))  # a class's features pay once for each sample
    paid = (copies * decays)[decays > 0]
    typical = math.exp(np.log(paid).mean()) if len(paid) else _NOMINAL_DECAY
    return np.where(decays > 0, decays, typical / copies)


def _common_decay(p: DUFM, decays: FloatArray, last_width: int) -> float:
    network, log_n = p.architecture, math.log(p.N / p.K)
    if network.norm_eps is not None:  # the last features have the squared length of their width
        return float(decays[-1] / last_width)
    if not network.residual:
        return p.mean_decay or math.exp((log_n + np.log(decays).sum()) / (p.L + 1))

    from scipy.optimize import brentq  # slow to import

    log_of_the_ends = (log_n + math.log(decays[0]) + math.log(decays[-1])) / 2

    def log_output(log_common: float) -> float:
        gains = _block_gains(math.exp(log_common) / decays[1:-1])
        return float(log_common - log_of_the_ends + np.log1p(gains).sum())

    too_small = math.log(decays.min() / (2 * p.L))  # the blocks then gain less than a factor 2
    return math.exp(brentq(log_output, too_small, log_of_the_ends + 1))


def _block_gains(ratios: FloatArray) -> FloatArray:
    """The w of blocks that multiply their input by 1 + w. Each pays off up to w(1 + w) = μ/λ."""
    return floats(gain_at(FLOAT, ratios))


def _bias_ratios(p: DUFM, ratios: FloatArray, widths: tuple[int, ...]) -> list[float]:
    """The inverse of each bias's curvature, to which its decay adds.

    The last bias has a curvature near 1 from the fit. A hidden one counts as one more column of its
    matrix, on an input as long as the layer's that all K classes share.
    """
    network, of_the_fit = p.architecture, []
    if network.has_hidden_bias:
        hidden = ratios[1 : p.L]
        if network.norm_eps is not None:
            squared_inputs = np.array(widths[:-1], float)
        else:
            growth = (1 + _block_gains(hidden)) ** 2 if network.residual else hidden
            squared_inputs = np.cumprod([ratios[0] * p.K / p.N, *growth[:-1]])
        sharing = p.K * _SHORTCUT_BIAS_SLOWING if network.residual else p.K
        of_the_fit = list(sharing / (hidden * squared_inputs))
    return [1 / (curvature + p.bias_decay) for curvature in of_the_fit + ([1] if p.bias else [])]
