"""A short descent on all the weights of a few networks, each shaken and given spare neurons.

A count of operations sets the number of networks and steps, and the noise has a fixed seed. So the
result depends on the problem alone.
"""

import math
from collections.abc import Sequence
from itertools import cycle, islice, pairwise

import numpy as np

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory.atlas._adam import adam
from collapsetheory.theory.blocks import Factors, directions
from collapsetheory.theory.uneven import Network, Reduced, descended, refitted

# In the units of `Reduced.work`. The budget is about 0.2 s, and grows with K from 100 classes on.
_BUDGET, _CLASSES_IN_THE_BUDGET = 4e9, 100
_WORK_OF_A_WEIGHT = 300  # Adam's, in one step

_RATES = (0.3, 0.2, 0.2)  # of each round, as shares of the root mean square of X's entries
_DEEPEST_AT_FULL_RATE = 6  # the steps of all layers add up in the outputs
_STEPS, _FEWEST_STEPS, _MOST_NETWORKS = 250, 60, 16  # in a round
_SURVIVING = 1 / 3  # the share of a round's networks from which the next one starts
_LAST_RATES = (0.1, 0.03, 0.005)  # of as many rounds on the best network alone
_LAST_GRADIENTS = 30

_SPARE_NEURONS = 4  # in each layer
_NOISE = 0.05  # on a weight, as a share of the root mean square of its matrix
_SPARE_SIZES = (0.3, 0.3, 1.0)  # the same for the weights of spare neurons, in turn
_IDLE = 1e-5  # a neuron that passes on this share of what the strongest does is removed
_FAINT = 0.05  # a direction of a matrix under this share of its largest is left of the noise
_REAL_GAIN = 1e-9  # relative; for less, a construction stays as it is
_DESCENT = "descent from "


def polished(reduced: Reduced, networks: Sequence[Network]) -> Network:
    """Return the best network that a search from these finds, which may be one of them."""
    ranked = sorted(networks, key=reduced.loss)
    budget = _BUDGET * max(reduced.K / _CLASSES_IN_THE_BUDGET, 1)

    def can_descend(network: Network) -> bool:
        is_affordable = _FEWEST_STEPS * _work(reduced, [network]) <= budget
        return is_affordable and bool(network.classifier.any())

    pool = list(filter(can_descend, ranked))
    if not pool:
        return ranked[0]

    # Fewer networks come first, then a single round, then fewer steps.
    size = _MOST_NETWORKS
    while size > 1 and size * _work(reduced, pool[:size]) * _STEPS * len(_RATES) > budget:
        size -= 1
    affordable = int(budget / size / _work(reduced, pool[:size]))
    rounds = min(max(affordable // _STEPS, 1), len(_RATES))
    steps = min(affordable // rounds, _STEPS)

    rng = np.random.default_rng(0)
    best = ranked[0]
    for rate in _RATES[:rounds]:
        widths = _wider(reduced, pool[:size])
        turns = islice(zip(cycle(pool), cycle(_SPARE_SIZES)), size)
        shaken = [_shaken(network, widths, spare_size, rng) for network, spare_size in turns]
        ends = sorted(_after_adam(reduced, shaken, steps, rate), key=reduced.loss)
        pool = [_pruned(network) for network in ends[: math.ceil(_SURVIVING * size)]]
        best = _better(reduced, best, pool[0])

    if not can_descend(best):
        return best
    for rate in _LAST_RATES[-rounds:]:
        (end,) = _after_adam(reduced, [_truncated(best)], steps, rate)
        best = _better(reduced, best, _pruned(end))
    end = refitted(reduced, descended(reduced, best, _LAST_GRADIENTS), _LAST_GRADIENTS)
    origin = _DESCENT + end.origin.removeprefix(_DESCENT)
    return _better(reduced, ranked[0], end._replace(origin=origin))


def _better(reduced: Reduced, known: Network, found: Network) -> Network:
    return found if reduced.loss(found) < reduced.loss(known) * (1 - _REAL_GAIN) else known


def _wider(reduced: Reduced, networks: Sequence[Network]) -> IntArray:
    """The widths that hold each of the networks and the spare neurons, if the problem allows."""
    widths: IntArray = np.max([network.widths for network in networks], axis=0) + _SPARE_NEURONS
    return np.minimum(widths, reduced.problem.width or widths)


def _work(reduced: Reduced, networks: Sequence[Network]) -> float:
    """That of one step of one network, in a stack of these."""
    K, widths = reduced.K, _wider(reduced, networks).tolist()
    weights = sum(rows * columns for columns, rows in pairwise([K, *widths, K]))
    of_regression = widths[-1] ** 2 * (K + widths[-1]) * 3 if reduced.has_ridge else 0
    return float(weights * (_WORK_OF_A_WEIGHT + 3 * K) + K * K * _WORK_OF_A_WEIGHT + of_regression)


def _shaken(
    network: Network, widths: IntArray, spare_size: float, rng: "np.random.Generator"
) -> Network:
    K, matrices = len(network.classifier), []
    shapes = pairwise([K, *widths, K])
    for matrix, (columns, rows) in zip(network.matrices, shapes, strict=True):
        noise = rng.standard_normal((rows, columns)) * np.sqrt(np.mean(matrix**2))
        own = np.s_[: len(matrix), : matrix.shape[1]]
        wider = spare_size * noise
        wider[own] = matrix + _NOISE * noise[own]
        matrices.append(wider)
    return network._replace(classifier=matrices[-1]).as_one_piece(matrices[:-1])


def _after_adam(
    reduced: Reduced, networks: Sequence[Network], steps: int, rate: float
) -> list[Network]:
    def write_gradient(stacks: Sequence[FloatArray], gradients: Sequence[FloatArray]) -> None:
        for gradient, slope in zip(gradients, reduced.slopes(stacks)[1], strict=True):
            gradient[:] = slope

    rate *= min(_DEEPEST_AT_FULL_RATE / reduced.L, 1)
    with np.errstate(all="ignore"):  # a network that overflows stays at its start
        ends = adam(list(map(reduced.variables, networks)), write_gradient, steps, rate, np.float64)
        moved = map(reduced.moved, networks, ends)
        return [min(pair, key=reduced.loss) for pair in zip(networks, moved, strict=True)]


def _truncated(network: Network) -> Network:
    """The network without the faint directions of its factors, and so with fewer first neurons."""
    factors: Factors = []
    for factor in network.factors:
        left, values, right = directions(factor, _FAINT)
        factors.append(left * values @ right)
    basis = directions(factors[0], _FAINT).left
    return network.as_one_piece([basis.T @ factors[0], factors[1] @ basis, *factors[2:]])


def _pruned(network: Network) -> Network:
    """The network without its idle neurons."""
    matrices = network.matrices
    for l in range(len(network.factors)):
        passed = np.linalg.norm(matrices[l], axis=1) * np.linalg.norm(matrices[l + 1], axis=0)
        kept = passed >= _IDLE * passed.max()
        matrices[l], matrices[l + 1] = matrices[l][kept], matrices[l + 1][:, kept]
    return network._replace(classifier=matrices[-1]).as_one_piece(matrices[:-1])
