"""Training with no rate given."""

from dataclasses import replace

import numpy as np
import pytest

import collapsetheory as ct
from collapsetheory.solvers.descent import _automatic
from collapsetheory.solvers.objective import _balance, columns
from tests.oracles import close
from tests.solvers.common import CE, SMALL, autograd_steps


def at_share_of_the_threshold(p, share):
    decay = share * ct.optimum(p).threshold * p.weight_decay / p.mean_decay
    return replace(p, weight_decay=decay, feature_decay=decay)


@pytest.mark.parametrize("share", [1e-3, 0.3])
@pytest.mark.parametrize(
    "p",
    [
        ct.DUFM(1, 6, 4),
        ct.DUFM(1, 4, 3, **CE),
        ct.DUFM(1, 4, 3, bias=True, bias_decay=3),
        ct.DUFM(1, 3, [9, 5, 4], nonnegative=True, **CE),
        ct.DUFM(3, 3, 2, activation="linear"),
        ct.DUFM(10, 2, 5),
    ],
)
def test_proved_optima_are_reached_with_their_ranks(p, share):
    p = at_share_of_the_threshold(p, share)
    runs, optimum = ct.train(p, runs=3, records=2), ct.optimum(p)
    assert runs.status[runs.best] == "converged"
    assert -1e-12 < runs.losses.min() / optimum.loss - 1 < 1e-6
    assert tuple(runs.ranks[runs.best][-p.L + 1 :]) == optimum.ranks[-p.L + 1 :]


@pytest.mark.parametrize(
    "p", [ct.DUFM(12, 10, 1, 1e-3, **CE), ct.DUFM(10, 6, 1, 1e-3), ct.DUFM(4, 10, 3, 1e-4)]
)
def test_a_converged_run_is_a_minimum_by_independent_tests(p):
    runs = ct.train(p, seed=1)
    assert runs.status[0] == "converged" and runs.residuals[0] < 1e-3
    assert runs.losses[0] == p.objective(runs.weights(0))
    assert runs.losses[0] < ct.dnc(p).loss * 1.001
    assert max(ct.local_minimum(p, runs.weights(0), starts=1, steps=500).decreases) < 1e-4


def test_uneven_decays_change_nothing_but_the_scales():
    even = ct.DUFM(3, 4, 2, 0.01, 0.01)
    uneven = ct.DUFM(3, 4, 2, [1e-5, 1.0, 0.1], 0.01)
    first, second = (ct.train(p, steps=30, dtype="float64") for p in (even, uneven))
    assert first.losses == close(second.losses, 1e-9)


def test_the_rate_is_half_the_inverse_of_the_sharpness():
    p = ct.DUFM(2, 3, 1, 1e-5, activation="linear")
    weights = ct.dnc(p).weights()
    weights[0][:, 0] *= 3  # so that one direction is clearly the sharpest
    flat = np.concatenate([x.ravel() for x in weights])

    def gradient(theta):
        moved = autograd_steps(p, list(theta.reshape(3, 3, 3)), "gd", 1)
        return (theta - np.concatenate([x.ravel() for x in moved])) / 0.02

    hessian = [(gradient(flat + d) - gradient(flat - d)) / 2e-5 for d in 1e-5 * np.eye(27)]
    runs = ct.train(p, start=weights, steps=1, dtype="float64")
    assert runs.rates[0] == close(0.5 / np.linalg.eigvalsh(hessian)[-1], 0.02)


def test_a_stretch_that_blows_up_is_taken_back(monkeypatch):
    monkeypatch.setattr(_balance, "_STABLE_RATE", 50.0)
    monkeypatch.setattr(_balance, "_LARGEST_SHRINKAGE", 1.0)
    monkeypatch.setattr(_automatic, "_RECOVERY", 1.0)
    p = ct.DUFM(1, 4, 2, 0.02)
    runs = ct.train(p)
    assert runs.taken_back[0] >= 5 and runs.status[0] == "converged"
    assert runs.losses[0] == close(ct.optimum(p).loss, 1e-6)


def test_the_zero_solution_is_named_and_has_no_rank():
    runs = ct.train(ct.DUFM(3, 3, 1, 0.5))
    assert runs.status[0] == "zero solution" and not runs.ranks.any()


@pytest.mark.parametrize("steps", [0, 1, 35, 400, 1000])
def test_a_short_job_keeps_to_its_steps_and_claims_nothing(steps):
    runs = ct.train(ct.DUFM(5, 6, 2, 1e-4), steps=steps)
    assert runs.steps[0] == steps and runs.status[0] == "out of steps"
    last = np.searchsorted(runs.history.steps, runs.steps[0])
    assert runs.history.loss[0, last] == close(runs.losses[0], 1e-5)


def test_the_result_records_what_was_done_and_records_change_nothing():
    runs, sparse = ct.train(SMALL), ct.train(SMALL, records=2)
    assert runs.plan.automatic and runs.plan.optimiser == "nesterov"
    assert 0 < runs.collapsed_at[0] < runs.polished_at[0] < runs.steps[0]
    assert (runs.columns[0] == SMALL.labels).all()
    assert np.nanmin(runs.history.rate[0, 1:]) > 0
    assert runs.losses[0] == sparse.losses[0]
    assert ct.train(SMALL, shortcut=False).losses[0] == close(runs.losses[0], 1e-4)


def test_clusters_are_the_sets_of_samples_that_coincide():
    rng = np.random.default_rng(0)
    p = ct.DUFM(1, 2, [6, 4])
    truth = np.array([0, 1, 0, 2, 1, 0, 3, 4, 3, 3])
    centres = rng.normal(size=(7, 5))
    centres[:, 3] = centres[:, 0]  # samples of two classes never share a column
    (found,) = columns.find_clusters(p, centres[None, :, truth] + 1e-5 * rng.normal(size=(7, 10)))
    assert (np.equal.outer(found, found) == np.equal.outer(truth, truth)).all()


def test_with_one_layer_zero_is_left_if_it_is_a_saddle():
    options = {"start": [np.zeros((4, 4))] * 2, "perturbation": 1e-5}
    assert ct.train(ct.DUFM(1, 4, 1, 0.05), **options).losses[0] == close(0.18, 1e-6)
    assert ct.train(ct.DUFM(1, 4, 1, 0.3), **options).status[0] == "zero solution"


def test_a_tiny_decay_is_not_mistaken_for_the_zero_solution():
    runs = ct.train(ct.DUFM(2, 3, 1, 1e-18), steps=2000)
    assert runs.status[0] == "out of steps" and runs.ranks.tolist() == [[3, 3]]
