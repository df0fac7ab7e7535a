"""The residual model's collapsed solution, against explicit matrices and a free minimisation."""

import pickle
from dataclasses import replace

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

import collapsetheory as ct
from collapsetheory import DUFM, symbolic
from tests.oracles import close, decays

CE = "cross-entropy"


@st.composite
def problems(draw):
    L, each = draw(st.integers(2, 6)), decays(-4, -0.5)
    return DUFM(
        L,
        K=draw(st.integers(2, 6)),
        n=draw(st.integers(1, 4)),
        weight_decay=draw(each | st.lists(each, min_size=L, max_size=L)),
        feature_decay=draw(each),
        loss=draw(st.sampled_from(["squared", CE])),
        residual=True,
    )


def scaled(p, factor):
    weight_decays = [factor * decay for decay in p.weight_decays]
    return replace(p, weight_decay=weight_decays, feature_decay=factor * p.feature_decay)


@pytest.mark.parametrize(("L", "loss"), [(1, 0.03920), (4, 0.02338), (8, 0.01665)])
def test_the_losses_at_ten_classes(L, loss):
    p = DUFM(L, K=10, weight_decay=0.004, residual=True)
    s = ct.dnc(p)
    assert round(s.loss, 5) == loss
    assert p.objective(s.weights(width=30)) == close(s.loss, 1e-14)

    mp = mpmath.mp.clone()
    mp.dps = 70

    def objective(a, w):  # H1 and the classifier are a I, and each block is w I
        return (a * a * (1 + w) ** (L - 1) - 1) ** 2 / 2 + (2 * a * a + (L - 1) * w * w) / 50

    def gradient(a, w):
        along_w = mp.diff(objective, (a, w), (0, 1)) if L > 1 else w
        return mp.diff(objective, (a, w), (1, 0)), along_w

    least = objective(*mp.findroot(gradient, (s.weights()[0][0, 0], s.scale)))
    assert abs(mp.mpf(s.precise_loss(50)) / least - 1) < 1e-49


@given(problems())
def test_weights_have_the_stated_parts_and_spectra(p):
    s = ct.dnc(p)
    weights = s.weights()
    assert p.parts(weights) == pytest.approx((s.fit, s.penalty), rel=1e-9, abs=1e-16)
    assert float(s.precise_loss()) == close(s.loss, 1e-13)
    means = [p.class_means(features) for features in p.features(weights)]
    branches = [means[0], *(W @ M for W, M in zip(weights[1:-1], means, strict=False))]
    for spectra, layers in ((s.spectra, means), (s.preactivation_spectra, branches)):
        for spectrum, layer in zip(spectra, layers, strict=True):
            values = np.linalg.svd(layer, compute_uv=False)
            assert spectrum.expand() == pytest.approx(values[values > 0])


@settings(max_examples=15)
@given(problems())
def test_no_other_multiples_of_the_identity_are_better(p):
    identity = np.eye(p.K)
    shapes = [np.repeat(identity, p.n, axis=1), *[identity] * (p.L - 1)]
    shapes.append(identity - (p.loss == CE) / p.K)

    def objective(sizes):
        return p.objective([size * shape for size, shape in zip(sizes, shapes, strict=True)])

    bounds = [(0, None)] * (p.L + 1)
    ends = [minimize(objective, [start] * (p.L + 1), bounds=bounds).fun for start in (0, 0.4, 1)]
    assert ct.dnc(p).loss <= min(ends) + 1e-14
    assert ct.dnc(p).loss == close(min(ends), 1e-3)


@given(problems())
def test_it_is_zero_from_its_threshold_on(p):
    factor = ct.dnc(p).threshold / p.mean_decay
    below, above = (ct.dnc(scaled(p, factor * step)) for step in (1 - 1e-6, 1 + 1e-6))
    assert below.scale > 0 and below.loss < above.loss
    assert above.is_zero and not any(matrix.any() for matrix in above.weights())


def test_blocks_keep_it_alive_where_one_layer_is_zero():
    shallow, deep = (ct.dnc(DUFM(L, 10, weight_decay=0.12, residual=True)) for L in (1, 8))
    assert shallow.is_zero and deep.loss < 0.45
    assert ct.dnc(DUFM(2, 10, weight_decay=0.1, residual=True)).precise_loss() == 0.5


def test_costly_blocks_leave_the_model_with_one_layer():
    p = DUFM(3, 10, weight_decay=[1e30, 1e30, 0.004], feature_decay=0.004, residual=True)
    assert ct.dnc(p).loss == close(ct.dnc(DUFM(1, 10, weight_decay=0.004)).loss, 1e-14)


@pytest.mark.parametrize("loss", ["squared", CE])
@pytest.mark.parametrize(("L", "K"), [(2, 2), (10**5, 10**9), (1000, 3)])
@pytest.mark.parametrize(
    ("weight_decay", "feature_decay"), [(1e-100, 1e-100), (1e-80, 1e60), (1e40, 1e-90)]
)
def test_extreme_sizes_and_decays(L, K, weight_decay, feature_decay, loss):
    p = DUFM(L, K, 1, weight_decay, feature_decay, loss=loss, residual=True)
    s = ct.dnc(p)
    assert 0 < ct.lower_bound(p) <= s.loss == close(float(s.precise_loss(20)), 1e-12)
    assert p.mean_decay < s.threshold < np.inf


def test_the_cost_index_fixes_the_loss_at_small_decay():
    p = DUFM(5, 7, n=20, weight_decay=1e-12, residual=True)
    assert ct.dnc(p).loss == close(3 * ct.dnc(p).cost_index * p.mean_decay, 1e-9)


@settings(max_examples=6)
@given(problems())
def test_the_formulas(p):
    s = pickle.loads(pickle.dumps(ct.dnc(p)))
    formulas, at = s.formulas, symbolic.values(p)
    objective = formulas.objective.subs(at).subs(formulas.variables[0], s.scale)
    assert float(objective) == close(s.loss, 1e-10)
    assert float(formulas.threshold.subs(at)) == close(s.threshold, 1e-10)
    assert float(formulas.cost_index.subs(at)) == close(s.cost_index, 1e-10)


@settings(max_examples=15)
@given(problems())
def test_the_bound_is_one_layer_on_features_that_the_blocks_lengthen_at_rank_one(p):
    *of_blocks, of_classifier = p.weight_decays

    def relaxed(norms):
        feature_decay = p.feature_decay / np.prod(1 + norms) ** 2
        one_layer = DUFM(1, p.K, p.n, of_classifier, feature_decay, loss=p.loss)
        return ct.optimum(one_layer).loss + np.dot(of_blocks, norms**2) / 2

    bounds = [(0, None)] * len(of_blocks)
    starts = ([start] * len(of_blocks) for start in (0, 1))
    least = min(minimize(relaxed, start, bounds=bounds, tol=1e-12).fun for start in starts)
    assert ct.lower_bound(p) <= least == close(ct.lower_bound(p), 1e-5)


def test_the_bound_is_attained_by_one_class_and_by_costly_blocks():
    alone = DUFM(6, 1, n=3, weight_decay=0.02, residual=True)
    costly = DUFM(3, 10, weight_decay=[1e30, 1e30, 0.004], feature_decay=0.004, residual=True)
    for p in (alone, costly):
        assert ct.lower_bound(p) == close(p.objective(ct.dnc(p).weights()), 1e-11)


@pytest.mark.parametrize(
    "variant", [{"layer_norm": True}, {"label_smoothing": 0.1}, {"feature_decay": 0}]
)
@pytest.mark.parametrize("function", [ct.dnc, ct.lower_bound, ct.best_known])
def test_other_variants_are_refused(function, variant):
    with pytest.raises(ct.InputError, match="does not apply"):
        function(DUFM(3, 3, residual=True, **variant))


@pytest.mark.parametrize(
    ("function", "variant"),
    [
        (ct.dnc, {"n": [1, 2, 3]}),
        (ct.lower_bound, {"n": [1, 2, 3]}),
        (ct.lower_bound, {"bias": True}),
        (ct.lower_bound, {"hidden_bias": True}),
    ],
)
def test_the_reduction_needs_equal_classes_and_the_bound_no_bias(function, variant):
    with pytest.raises(ct.InputError, match="does not apply"):
        function(DUFM(3, 3, residual=True, **variant))


def test_dnc_leaves_a_last_bias_at_zero():
    s = ct.dnc(DUFM(3, 3, residual=True, bias=True))
    assert s.origin == "residual DNC(3), zero bias" and not s.weights()[-1].any()
    assert s.problem.objective(s.weights()) == pytest.approx(s.loss, rel=1e-12)
    assert s.loss == ct.dnc(DUFM(3, 3, residual=True)).loss


@pytest.mark.parametrize("function", [ct.srg, ct.index_bound, ct.optimum])
def test_the_plain_models_theory_refuses_shortcuts(function):
    with pytest.raises(ct.InputError):
        function(DUFM(3, 6, residual=True))


def test_it_needs_a_neuron_for_each_class():
    with pytest.raises(ct.InputError, match="needs a width of 5"):
        ct.dnc(DUFM(3, 5, width=4, residual=True))
