"""The parts of the search that need no descent: starts, moves, resizing and pruning."""

import numpy as np
import pytest

import collapsetheory as ct
from collapsetheory.solvers.discovery._moves import MOVES
from collapsetheory.solvers.discovery._pruning import pruned
from collapsetheory.solvers.discovery._resizing import resized
from collapsetheory.solvers.discovery._starts import fresh_network
from collapsetheory.theory.model import log_cost_index

CELLS = [(2, 2), (2, 9), (3, 3), (6, 8)]


def cell_of(network):
    """(L, K) of a network, whose factors have to be finite and to fit together."""
    assert all(np.isfinite(factor).all() for factor in network)
    return len(network), np.linalg.multi_dot(network[::-1]).shape[1]


@pytest.mark.parametrize(("L", "K"), CELLS)
def test_every_move_keeps_the_cell_and_leaves_its_parent_alone(L, K):
    rng = np.random.default_rng(0)
    for move in MOVES * 5:
        parent = fresh_network(rng, L, K, rank=min(K, 4))
        before = [factor.copy() for factor in parent]
        assert cell_of(move(rng, parent)) == (L, K)
        assert all(map(np.array_equal, parent, before))


@pytest.mark.parametrize("target", CELLS)
@pytest.mark.parametrize(("L", "K"), CELLS)
def test_resizing_reaches_any_cell(L, K, target):
    rng = np.random.default_rng(0)
    network = fresh_network(rng, L, K, rank=min(K, 4))
    assert cell_of(resized(rng, network, *target)) == target


def test_a_fresh_network_has_the_rank_that_was_asked_for():
    rng = np.random.default_rng(0)
    for rank in [2, 3, 4, 5] * 5:
        assert np.linalg.matrix_rank(fresh_network(rng, 4, 12, rank)[0]) == rank


def test_pruning_undoes_split_and_dead_neurons():
    srg = ct.srg(ct.DUFM(3, 10))
    M1, W1, W2, _ = srg.weights()
    split = np.vstack([0.6 * np.eye(5), 0.8 * np.eye(5)])
    dead = -1e-3 * W1[:1]
    padded = [M1, np.vstack([split @ W1, dead]), np.pad(W2 @ split.T, ((0, 0), (0, 1)))]
    network = pruned(padded, slack=1e-9)
    assert [len(factor) for factor in network] == [5, 5, 10]
    assert np.exp(log_cost_index(network)) == pytest.approx(srg.cost_index, rel=1e-12)


def test_pruning_keeps_a_faint_neuron_that_a_class_needs():
    network = [np.diag([1, 1, 1e-5]), np.eye(3)]
    assert log_cost_index(pruned(network, slack=1e-3)) == pytest.approx(log_cost_index(network))
