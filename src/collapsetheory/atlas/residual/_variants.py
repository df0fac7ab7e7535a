"""The search under cross-entropy, or with a last bias or unequal classes.

Each start gets a short descent on all its weights, and the best few go on. A count of operations
sets their number, and the noise has a fixed seed. So the result depends on the problem alone.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.ranks import RANK_TOLERANCE
from collapsetheory.atlas._adam import adam
from collapsetheory.atlas.residual._codes import Start
from collapsetheory.atlas.residual._descent import Stacks, backward, forward, work_of_a_step
from collapsetheory.atlas.residual._network import ResidualNetwork
from collapsetheory.theory.blocks import Factors
from collapsetheory.theory.model import DUFM, FOUND_BY_SEARCH
from collapsetheory.theory.uneven import Reduced

_BUDGET = 4e10  # of one round, in the units of `work_of_a_step`: about 1 s
_WORK_OF_AN_OUTPUT = 800  # of the loss and its slope, for each of the K² outputs
_STEPS, _FEWEST_STEPS = 400, 100  # of one network in one round
_RATES = (0.6, 0.6, 0.3)  # of each round, over L, as the steps of all layers add up in the outputs
_LAST_RATES = (0.1, 0.01)  # of as many rounds on the best network alone, without noise
_MOST_NETWORKS = (10, 3, 1)  # in each round
_SPARE_NEURONS = 3
_NOISE = 0.05  # of each matrix's root mean square; it wakes spare neurons, and breaks symmetries
_IDLE = 1e-3  # a neuron with this share of the longest one's last features is removed
_DESCENT = "descent from "


class Searched(ResidualNetwork):
    """A network in the coordinates of `Reduced`, where every matrix has the mean decay.

    Attributes:
        variables: X, the blocks, and the classifier and the bias unless they have a formula.
    """

    _noise = RANK_TOLERANCE  # as for a trained network

    def __init__(self, reduced: Reduced, variables: Factors, origin: str) -> None:
        p = self.problem = reduced.problem
        self.variables, self.origin, self.citation = variables, origin, FOUND_BY_SEARCH
        *units, last_unit = _units(reduced)
        factors = variables[: p.L]
        self._last_means = means = last_unit * forward(units, factors)[0][-1]
        classifier, bias = reduced.classifier_and_bias(means, variables[p.L :], reduced.decay)
        self.fit = float(reduced.fits(classifier @ means + bias).values @ reduced.shares)
        squares = sum(np.vdot(matrix, matrix) for matrix in (*factors, classifier))
        self.penalty = float(reduced.decay * squares + p.bias_decay * np.vdot(bias, bias)) / 2

        places = np.argsort(reduced.order)
        M1, *blocks = (unit * factor for unit, factor in zip(units, factors, strict=True))
        self._weights = [M1[:, places], *blocks, last_unit * classifier[places]]
        self._weights += [bias[places, 0]] if p.bias else []
        self.scales = (float(np.linalg.norm(M1)),)

    @classmethod
    def at(cls, reduced: Reduced, start: Start) -> "Searched":
        """Return a start. Its classes take the places of `Reduced`, the largest first."""
        p = reduced.problem
        variables: Factors = [
            W / unit for W, unit in zip(start.matrices, _units(reduced), strict=True)
        ]
        variables.append(start.bias)
        return cls(reduced, variables[: p.L] if reduced.has_ridge else variables, start.origin)

    @property
    def widths(self) -> tuple[int, ...]:
        return (len(self._weights[0]),) * self.problem.L

    def busy_variables(self) -> Factors:
        """Return the variables without the idle neurons."""
        lengths = np.linalg.norm(self._last_means, axis=1)
        kept = np.flatnonzero(lengths >= _IDLE * lengths.max())
        X, *blocks = self.variables[: self.problem.L]
        last = self.variables[self.problem.L :]
        classifier = [matrix[:, kept] for matrix in last[:1]]
        return [X[kept], *(W[np.ix_(kept, kept)] for W in blocks), *classifier, *last[1:]]

    def _collapsed_weights(self) -> list[FloatArray]:
        return [array.copy() for array in self._weights]


def can_descend(p: DUFM, width: int) -> bool:
    """Whether the budget allows a descent from a network of this width."""
    return _FEWEST_STEPS * _work(p, width) <= _BUDGET


def searched(reduced: Reduced, starts: Sequence[Start]) -> Searched:
    """Return the best network that a search from these finds, which may be one of them."""
    p, rng = reduced.problem, np.random.default_rng(0)
    ranked = sorted((Searched.at(reduced, start) for start in starts), key=_loss)
    pool = [found for found in ranked if can_descend(p, found.width) and not found.is_zero]
    for rate, most in zip(_RATES, _MOST_NETWORKS, strict=True):
        going_on = _affordable(p, pool[:most])
        ends = (_improved(reduced, found, _shaken(found, rng), rate) for found in going_on)
        pool = sorted(ends, key=_loss)
    for rate in _LAST_RATES:
        pool = [_improved(reduced, found, found.busy_variables(), rate) for found in pool]
    return min([ranked[0], *pool], key=_loss)


def write_gradient(reduced: Reduced, stacks: Stacks, gradients: Stacks) -> None:
    """Write the gradient of F/λ̄ in a stack of each variable."""
    *units, last_unit = _units(reduced)
    factors = stacks[: reduced.L]
    layers, masks = forward(units, factors)
    last = reduced.last_layer(last_unit * layers[-1], stacks[reduced.L :])
    slopes = backward(units, factors, layers, masks, last_unit * last.in_means()) + last.gradients
    for gradient, values in zip(gradients, slopes, strict=True):
        gradient[:] = values


def _improved(reduced: Reduced, known: Searched, variables: Factors, rate: float) -> Searched:
    """Descend from some variables, and return the end if it is better than the known network."""
    p = reduced.problem
    steps = int(np.clip(_BUDGET / _work(p, known.width), _FEWEST_STEPS, _STEPS))
    (end,) = adam([variables], partial(write_gradient, reduced), steps, rate / p.L, np.float64)
    origin = _DESCENT + known.origin.removeprefix(_DESCENT)
    return min(known, Searched(reduced, end, origin), key=_loss)


def _shaken(found: Searched, rng: "np.random.Generator") -> Factors:
    """Return its variables with spare neurons, and with noise on all but the bias."""
    p, variables = found.problem, found.busy_variables()
    busy = len(variables[0])
    spare = int(min(_SPARE_NEURONS, (p.width or math.inf) - busy))
    shaken = []
    for place, matrix in enumerate(variables[: p.L + 1]):
        wider = np.pad(matrix, ((0, spare * (place < p.L)), (0, spare * (place > 0))))
        shaken.append(wider + rng.normal(0, _NOISE * np.sqrt(np.mean(matrix**2)), wider.shape))
    return [*shaken, *variables[p.L + 1 :]]


def _affordable(p: DUFM, networks: Sequence[Searched]) -> Sequence[Searched]:
    """Return the first, and as many of the next as one round has work for."""
    spent = _STEPS * np.cumsum([_work(p, found.width) for found in networks])
    return networks[: max(int(np.sum(spent <= _BUDGET)), 1)]


def _work(p: DUFM, width: int) -> float:
    """That of one step."""
    return work_of_a_step(p, width + _SPARE_NEURONS) + _WORK_OF_AN_OUTPUT * p.K**2


def _units(reduced: Reduced) -> list[FloatArray]:
    """What turns each variable into its matrix: X into M1, and the others into W1 to WL."""
    first, *later = np.sqrt(reduced.decay / reduced.problem.collapsed_decays)
    return [first / reduced.roots, *later]


def _loss(found: Searched) -> float:
    return found.loss
