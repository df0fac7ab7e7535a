"""The best known solutions with residual blocks, against their explicit weights."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.optimize import approx_fprime
from scipy.stats import entropy

import collapsetheory as ct
from collapsetheory import DUFM
from collapsetheory.atlas.residual import _descent, _variants
from collapsetheory.atlas.residual._amplified import Amplified
from collapsetheory.atlas.residual._cores import Core, last_two_layers
from collapsetheory.plots import residual as plots
from collapsetheory.theory.families import DNC, SRG, Cap, Hamming
from collapsetheory.theory.uneven import Reduced
from tests.oracles import close, problems
from tests.plots.rules import faults

CE = {"loss": "cross-entropy"}


@pytest.fixture
def no_descent(monkeypatch):
    monkeypatch.setattr(_descent, "_BUDGET", 0)


def agrees_with_its_weights(s):
    p, weights = s.problem, s.weights()
    assert p.parts(weights) == pytest.approx((s.fit, s.penalty), rel=1e-8, abs=1e-16)
    means = [p.class_means(layer) for layer in p.features(weights)]
    assert s.ranks == tuple(map(np.linalg.matrix_rank, means))


@settings(max_examples=8)
@given(problems(L=(2, 6), K=(3, 14), low=-5, high=-2))
def test_a_plain_network_keeps_its_loss_beside_the_shortcuts(p):
    plain = ct.best_known(p)
    inside = Amplified.best(replace(p, residual=True), Core(plain.blocks))
    assert inside.problem.objective(inside.weights()) == close(plain.loss)
    assert inside.loss == close(plain.loss)


@pytest.mark.parametrize(
    "members", [[SRG(5)], [Hamming(2, 3)], [Cap(9, 2)], [SRG(4), DNC(3)]], ids=str
)
@settings(max_examples=5)
@given(p=problems(L=(2, 12), low=-5, high=-1.5, residual=True))
def test_an_amplified_core_has_the_loss_of_its_weights(members, p):
    core = last_two_layers([member.block(3) for member in members])
    agrees_with_its_weights(Amplified.best(replace(p, K=sum(m.K for m in members)), core))


def test_no_change_of_one_gain_helps():
    p = DUFM(6, 10, 20, [0.002, 0.004, 0.001, 0.002, 0.003, 0.01], 0.003, residual=True)
    best = Amplified.best(p, last_two_layers([SRG(5).block(3)]))
    for step in (*np.eye(5)[:-1], *-np.eye(5)[:-1]):
        assert Amplified(p, best.core, best.gains + 0.02 * step).loss > best.loss


def test_the_descent_follows_the_objectives_gradient():
    p = DUFM(3, 3, 2, [0.01, 0.02, 0.03], 0.04, residual=True)
    rng, landscape = np.random.default_rng(0), _descent._Landscape(p, 0.1)
    point = [0.3 * rng.normal(size=shape) for shape in ((4, 3), (4, 4), (4, 4))]
    gradients = [np.zeros((1, *matrix.shape)) for matrix in point]
    landscape.write_gradient([matrix[None] for matrix in point], gradients)
    for place, matrix in enumerate(point):

        def objective(entries, place=place, shape=matrix.shape):
            moved = [*point[:place], entries.reshape(shape), *point[place + 1 :]]
            return p.objective(_descent.Descended(p, landscape.factors(moved), "").weights()) / 0.1

        assert gradients[place].ravel() == pytest.approx(
            approx_fprime(matrix.ravel(), objective), abs=1e-5
        )


@pytest.mark.parametrize("L", [2, 8])
def test_with_few_classes_and_layers_it_is_dnc(L):
    p = DUFM(L, 10, weight_decay=0.004, residual=True)
    assert ct.best_known(p).loss == ct.dnc(p).loss
    assert ct.bracket(p).lower == ct.lower_bound(p)


@pytest.mark.parametrize(("L", "K", "width"), [(8, 100, 110), (32, 30, None), (32, 30, 30)])
def test_low_rank_beats_dnc_and_the_plain_model(no_descent, L, K, width):
    p = DUFM(L, K, weight_decay=1e-5, residual=True)
    s = pickle.loads(pickle.dumps(ct.best_known(p, width)))
    agrees_with_its_weights(s)
    plain = ct.best_known(replace(p, residual=False))
    assert ct.lower_bound(p) < s.loss < 0.9 * min(ct.dnc(p).loss, plain.loss)
    assert max(s.preactivation_ranks) <= K / 5 and s.problem.allows_width(s.width)


def test_a_million_classes_need_no_matrices():
    s = ct.best_known(DUFM(8, 10**6, weight_decay=1e-9, residual=True))
    assert s.loss < 0.1 * ct.dnc(s.problem).loss and s.ranks[0] < 100 < s.ranks[1]
    with pytest.raises(ct.InputError, match="entries"):
        s.weights()
    with pytest.raises(ct.InputError, match="no formula"):
        ct.latex(s)


def test_default_training_beats_dnc_but_not_the_best_known():
    pytest.importorskip("torch")
    p = DUFM(12, 7, weight_decay=1e-4, feature_decay=10.0, residual=True)
    best = ct.best_known(p)
    agrees_with_its_weights(best)
    assert best.loss < ct.train(p, runs=3).losses.min() < ct.dnc(p).loss


@pytest.mark.parametrize("loss", ["squared", "cross-entropy"])
def test_the_search_follows_the_objectives_gradient(loss):
    p = DUFM(3, 3, [1, 4, 2], [0.01, 0.02, 0.03], 0.04, residual=True)
    reduced = Reduced(p := replace(p, loss=loss, bias=True, bias_decay=0.1))
    shapes = [(4, 3), (4, 4), (4, 4), (3, 4), (3, 1)][: 3 if reduced.has_ridge else 5]
    rng = np.random.default_rng(0)
    point = [0.3 * rng.normal(size=shape) for shape in shapes]
    gradients = [np.zeros((1, *shape)) for shape in shapes]
    _variants.write_gradient(reduced, [matrix[None] for matrix in point], gradients)
    for place, matrix in enumerate(point):

        def objective(entries, place=place):
            moved = [*point[:place], entries.reshape(shapes[place]), *point[place + 1 :]]
            return p.objective(_variants.Searched(reduced, moved, "").weights()) / p.mean_decay

        assert gradients[place].ravel() == pytest.approx(
            approx_fprime(matrix.ravel(), objective), abs=1e-4
        )


@pytest.mark.parametrize(
    "variant",
    [
        {"L": 12, "n": 3, **CE},
        {"bias": True},
        {"n": [2, 9, 1, 4, 4, 1]},
        {"n": [2, 9, 1, 4, 4, 1], "bias": True, "bias_decay": 0.01, **CE},
    ],
)
def test_with_cross_entropy_a_bias_or_unequal_classes_it_keeps_up_with_training(variant):
    pytest.importorskip("torch")
    p = DUFM(**{"L": 3, "K": 6, "residual": True} | variant)
    best = ct.best_known(p)
    assert p.parts(best.weights()) == pytest.approx((best.fit, best.penalty), rel=1e-9)
    assert best.loss < 1.01 * ct.train(p, 14, runs=2, steps=12000).losses.min()


def test_under_cross_entropy_low_rank_beats_dnc_at_any_width():
    p = DUFM(12, 6, 3, 1e-3, residual=True, **CE)
    for width in (None, 3):
        best = ct.best_known(p, width)
        assert ct.lower_bound(p) < best.loss < 0.9 * ct.dnc(p).loss
        assert best.ranks[0] == 3 and best.problem.allows_width(best.width)


def test_a_heavy_decay_leaves_the_bias_alone():
    best = ct.best_known(DUFM(3, 3, [9, 1, 1], 10, residual=True, bias=True, **CE))
    assert best.is_zero and best.loss == pytest.approx(entropy([9, 1, 1]))
    assert ct.best_known(DUFM(3, 1, residual=True, bias=True)).loss == 0


@pytest.mark.parametrize("solve", [ct.dnc, ct.best_known])
def test_hidden_biases_are_left_at_zero(solve):
    p = DUFM(3, 4, residual=True, bias=True, hidden_bias=True)
    s = solve(p)
    assert s.origin.endswith("hidden biases unused")
    assert p.objective(s.weights(s.width + 1)) == pytest.approx(s.loss, rel=1e-9)
    assert s.loss == solve(replace(p, hidden_bias=False)).loss


@pytest.mark.parametrize(
    "variant",
    [
        {"width": 4},
        {"width": 4, "bias": True},
        {"width": 1, **CE},
        {"nonnegative": True},
        {"layer_norm": True, "hidden_bias": True},
        {"label_smoothing": 0.1, **CE},
        {"K": 10**8, **CE},
        {"weight_decay": 1e-30, **CE},
    ],
)
def test_what_it_does_not_cover_is_refused(variant):
    with pytest.raises(ct.InputError):
        ct.best_known(DUFM(**{"L": 4, "K": 5, "residual": True} | variant))


def test_the_map_and_its_figure(no_descent):
    found = ct.residual_map(L=[16, 2], K=[3, 100])
    assert found.degrades.tolist() == [[True, True], [True, False]]
    assert found.collapse_is_beaten.tolist() == [[False, False], [False, True]]
    assert found.plain[1, 1] == ct.best_known(DUFM(16, 100, weight_decay=1e-5)).loss
    assert faults(plots.draw(found, width=3.25)) == []


@pytest.mark.parametrize(
    "change", [{"L": [1]}, {"K": [10**5]}, {"K": range(2, 500)}, {"n": [1]}, {"weight_decay": 0}]
)
def test_a_bad_map_is_refused(change):
    with pytest.raises(ct.InputError):
        ct.residual_map(**{"L": [2], "K": [3]} | change)
