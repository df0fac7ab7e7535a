"""Starting points and random moves for the search. A network is a list M1, W1, ..., W_{L-1}."""

import numpy as np
from numpy.random import Generator

from collapsetheory.theory.model import (
    Factors,
    cheapest,
    deepened,
    log_cost_index,
    preactivations,
    unit,
)


def fresh(rng: Generator, L: int, K: int, rank: int) -> Factors:
    """Classes spread over a sphere or a cube, seen through a non-negative frame of low rank."""
    if L == 2 and rng.random() < 0.7:  # no hidden layer has to be non-negative
        return [rng.normal(size=(rank, K)), rng.normal(size=(3 * K, rank))]
    d = rank - 1
    points = rng.normal(size=(d, K))
    if d > 1 and rng.random() < 0.7:
        points = _repelled(points, int(rng.integers(5, 60)))
        rows = rank + int(rng.integers(rank + 1)) * (rng.random() < 0.5)
        frame = np.linalg.qr(np.c_[np.ones(rows), rng.normal(size=(rows, d))])[0][:, 1:]
        hidden = frame @ points
        hidden -= np.quantile(hidden, 0.1)
    else:
        hidden = rng.random((rank, K)) ** rng.uniform(1, 4)
        hidden /= np.linalg.norm(hidden, axis=0)
    return _with_head(rng, [hidden] * (L - 2), hidden)


def _repelled(points: np.ndarray, steps: int) -> np.ndarray:
    for _ in range(steps):
        points = points / np.linalg.norm(points, axis=0)
        force = -points @ (2.001 - 2 * points.T @ points + 1e6 * np.eye(points.shape[1])) ** -2
        force -= points * (force * points).sum(0)
        points = points + 0.1 * force / np.linalg.norm(force, axis=0).max()
    return points / np.linalg.norm(points, axis=0)


def _with_head(rng: Generator, layers: Factors, source: np.ndarray) -> Factors:
    """Add a last layer: random cuts, or a neuron for each class and the classes nearest to it."""
    K = source.shape[1]
    centred = source - source.mean(1, keepdims=True)
    if rng.random() < 0.3:
        return cheapest([*layers, rng.normal(size=(3 * K, len(source))) @ centred], 1e-3)
    likeness = rng.choice([1, -1], p=[0.7, 0.3]) * centred.T @ centred
    likeness += 0.05 * likeness.std() * rng.normal(size=(K, len(source))) @ source
    active = max(rng.uniform(0.05, 0.5), 1.5 / K)
    return cheapest([*layers, likeness - np.quantile(likeness, 1 - active, axis=1)[:, None]], 1e-3)


def new_head(rng: Generator, net: Factors) -> Factors:
    """Replace the last layer."""
    layers = preactivations(net)[:-1]
    return _with_head(rng, layers, np.maximum(layers[-1], 0) if layers else net[0])


def shake(rng: Generator, net: Factors) -> Factors:
    """Add noise, sometimes with room for one more dimension."""
    if rng.random() < 0.4:
        net = [np.pad(net[0], ((0, 1), (0, 0))), np.pad(net[1], ((0, 0), (0, 1))), *net[2:]]
    size = rng.uniform(0.05, 0.5) / np.sqrt(len(net) / 3)
    return [x + size * rng.normal(size=x.shape) / np.sqrt(x.size) for x in unit(net)]


def flatten(rng: Generator, net: Factors) -> Factors:
    """Remove one dimension of the first layer."""
    if len(net[0]) < 3:
        return shake(rng, net)
    weak = rng.normal(size=len(net[0])) / np.linalg.norm(net[0], axis=1) ** 6
    basis = np.linalg.svd(weak[None])[2][1:]
    return [basis @ net[0], net[1] @ basis.T, *net[2:]]


def flip(rng: Generator, net: Factors) -> Factors:
    """Negate some neurons of the last layer, which keeps their kinks."""
    signs = np.where(rng.random(len(net[-1])) < rng.choice([0.1, 0.3, 1]), -1, 1)
    return [*net[:-1], signs[:, None] * net[-1]]


def drop_class(rng: Generator, net: Factors) -> Factors:
    """Delete a class, more likely an expensive one."""
    means = np.maximum(preactivations(unit(net))[-1], 0)
    costs = (np.linalg.pinv(means / means.max()) ** 2).sum(1) ** 2
    return [np.delete(net[0], rng.choice(len(costs), p=costs / costs.sum()), axis=1), *net[1:]]


def add_class(rng: Generator, net: Factors) -> Factors:
    """Put a class in a gap between the others, with a last-layer neuron of its own."""
    first = net[0]
    K = first.shape[1]
    mixes = rng.dirichlet(np.full(K, 2 / K), 64).T
    spread = first.std(1, keepdims=True) * rng.uniform(0, 0.7)
    tries = first @ mixes + spread * rng.normal(size=(len(first), 64))
    tries *= np.linalg.norm(first) / np.sqrt(K) / np.linalg.norm(tries, axis=0)
    means = np.c_[first, tries]
    seen = np.maximum(preactivations([means, *net[1:-1]])[-1], 0) if len(net) > 2 else means
    units = seen / (np.linalg.norm(seen, axis=0) + 1e-300)
    closeness = (units[:, :K].T @ units[:, K:]).max(0) + (
        np.linalg.norm(units[:, K:], axis=0) < 0.5
    )
    new = K + rng.choice(np.argsort(closeness)[:6])
    centre = units[:, :K].mean(1)
    neuron = units[:, new] - centre * np.quantile(
        units[:, new] @ units[:, :K] / (centre @ units[:, :K] + 1e-9), 0.8
    )
    neuron *= np.linalg.norm(net[-1]) / np.sqrt(K) / (np.linalg.norm(neuron) + 1e-300)
    return [np.c_[first, means[:, new]], *net[1:-1], np.vstack([net[-1], neuron])]


def move_classes(rng: Generator, net: Factors) -> Factors:
    """Move one or two classes to new places."""
    for _ in range(rng.integers(1, 3)):
        net = add_class(rng, drop_class(rng, net))
    return net


def drop_layer(rng: Generator, net: Factors) -> Factors:
    """Merge two neighbouring factors."""
    l = int(rng.integers(1, len(net) - 1))
    return [*net[:l], net[l + 1] @ net[l], *net[l + 2 :]]


def carried(rng: Generator, net: Factors, L: int, K: int) -> Factors:
    """Turn a network of another cell into one with L factors and K classes."""
    while len(net) > L:
        net = drop_layer(rng, net)
    if len(net) < L:
        net = deepened(net, L - len(net))
    while net[0].shape[1] != K:
        net = (add_class if net[0].shape[1] < K else drop_class)(rng, net)
    return net


MOVES = (shake, shake, move_classes, move_classes, move_classes, flip, new_head, flatten)


def pruned(net: Factors, slack: float) -> Factors:
    """Remove weak neurons, merge parallel ones and take the cheapest weights.

    The result's log cost index is at most `slack` above the network's.
    """
    limit = log_cost_index(net) + slack
    for weak in (3e-2, 3e-3, 3e-4):
        smaller = cheapest(preactivations(_merged(net, weak)), weak)
        if log_cost_index(smaller) <= limit:
            return unit(smaller)
    return unit(net)


def _merged(net: Factors, weak: float) -> Factors:
    net = unit(net)
    for l in range(1, len(net)):
        means = np.maximum(preactivations(net[: l + 1])[-1], 0)
        norms = np.linalg.norm(means, axis=1)
        alive = np.flatnonzero(norms > weak * norms.max())
        units = means[alive] / norms[alive, None]
        leader = (units @ units.T > 1 - weak**2).argmax(1)
        merge = (np.unique(leader)[:, None] == leader) * norms[alive]
        merge /= np.linalg.norm(merge, axis=1, keepdims=True)
        net[l] = merge @ net[l][alive]
        if l + 1 < len(net):
            net[l + 1] = net[l + 1][:, alive] @ merge.T
    return net
