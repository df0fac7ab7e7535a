"""DNC, SRG and the lower bound with a last bias and with unequal classes."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, minimize
from scipy.special import softmax

import collapsetheory as ct
from collapsetheory._core.errors import InputError
from collapsetheory.theory.uneven import Reduced, Refitted, one_layer_optimum

LOSSES = ["squared", "cross-entropy"]
SIZES = [4, 9, 1, 6, 4, 12]
VARIANTS = [
    {"n": 2, "bias": True},
    {"n": SIZES},
    {"n": SIZES, "bias": True},
    {"n": SIZES, "bias": True, "bias_decay": 0.05},
]


def problem(loss, **variant):
    arguments = {"L": 3, "K": 6, "weight_decay": [2e-3, 9e-3, 4e-3], "feature_decay": 1e-3}
    return ct.DUFM(loss=loss, **arguments | variant)


def after_descent_on_lengths(p, weights):
    """Minimise `p.objective` over each class's length, each layer's scale and the last layer."""
    H1, *hidden, classifier = weights[: p.L + 1]
    ends = np.cumsum([p.K, p.L - 1, classifier.size])

    def objective(x):
        lengths, gains, last, bias = np.split(x, ends)
        layers = [gain * W for gain, W in zip(gains, hidden, strict=True)]
        network = [H1 * lengths[p.labels], *layers, last.reshape(classifier.shape)]
        return p.objective([*network, bias] if p.bias else network)

    start = np.concatenate([np.ones(ends[1]), classifier.ravel(), *weights[p.L + 1 :]])
    return minimize(objective, start, method="L-BFGS-B", options={"maxiter": 6}).fun


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("solve", [ct.dnc, ct.srg])
def test_the_weights_have_the_loss_and_no_lengths_or_last_layer_do_better(solve, variant, loss):
    p = problem(loss, **variant)
    s = solve(p)
    weights = s.weights()
    assert p.parts(weights) == pytest.approx((s.fit, s.penalty), rel=1e-10)
    assert p.objective(s.weights(width=9)) == pytest.approx(s.loss, rel=1e-10)
    for spectrum, H in zip(s.spectra, p.features(weights), strict=True):
        values = np.linalg.svd(p.class_means(H), compute_uv=False)
        assert spectrum.expand() == pytest.approx(values[values > 1e-9])
    # SRG gives its two classes of 4 samples one length, which costs a little.
    slack = 1e-9 if solve is ct.dnc else 1e-4
    assert after_descent_on_lengths(p, weights) > s.loss * (1 - slack)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("variant", VARIANTS)
def test_dnc_is_orthogonal_in_every_layer(variant, loss):
    p = problem(loss, **variant)
    for H in p.features(ct.dnc(p).weights()):
        gram = p.class_means(H).T @ p.class_means(H)
        assert np.array_equal(gram, np.diag(gram.diagonal()))


@pytest.mark.parametrize(("L", "K", "decay"), [(2, 2, 0.01), (4, 10, 0.004), (7, 30, 1e-5)])
def test_dnc_with_a_free_bias_fits_centred_targets(L, K, decay):
    """The bias is 1/K, and each class's own neurons supply the rest of its target."""
    share = (K - 1) / K
    centred = ct.DUFM(L, K, weight_decay=decay * share ** (1 / (L + 1) - 1))
    s = ct.dnc(ct.DUFM(L, K, weight_decay=decay, bias=True))
    assert s.loss == pytest.approx(share * ct.dnc(centred).loss, rel=1e-12)
    assert s.weights()[-1] == pytest.approx(1 / K)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("solve", [ct.dnc, ct.srg])
@pytest.mark.parametrize(("K", "decay"), [(10, 0.004), (12, 0.001), (9, 0.016), (6, 0.5)])
def test_a_heavily_decayed_bias_changes_nothing(K, decay, solve, loss):
    p = ct.DUFM(4, K, weight_decay=decay, loss=loss)
    biased = replace(p, bias=True, bias_decay=1e14)
    assert solve(biased).loss == pytest.approx(solve(p).loss, rel=1e-9)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("solve", [ct.dnc, ct.srg])
def test_nearly_equal_classes_have_the_loss_of_equal_ones(solve, loss):
    p = ct.DUFM(4, 10, 10**9, 0.004, 4e-12, loss=loss)
    nearly = replace(p, n=[10**9 + k for k in range(10)])
    assert solve(nearly).loss == pytest.approx(solve(p).loss, rel=1e-7)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("solve", [ct.dnc, ct.srg])
def test_minority_classes_are_dropped(solve, bias, loss):
    p = ct.DUFM(3, 8, [1, *[900] * 6, 2], 0.004, 1e-5, loss=loss, bias=bias)
    H1 = solve(p).weights()[0]
    assert p.class_means(H1).any(axis=0).tolist() == [False, *[True] * 6, False]


def test_the_zero_network_keeps_its_bias():
    shares = np.array(SIZES) / sum(SIZES)
    at_best_bias = [(1 - shares @ shares) / 2, -shares @ np.log(shares)]
    for loss, expected in zip(LOSSES, at_best_bias, strict=True):
        for solve in (ct.dnc, ct.srg, ct.best_known):
            s = solve(ct.DUFM(3, 6, SIZES, 1.0, loss=loss, bias=True))
            assert (s.is_zero, s.ranks) == (True, (0, 0, 0))
            assert s.loss == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    "p",
    [
        ct.DUFM(1, 6, SIZES, 0.02),
        ct.DUFM(1, 6, SIZES, 0.01, width=3),
        ct.DUFM(1, 6, 2, 0.01, bias=True),
        ct.DUFM(1, 6, 2, 0.01, bias=True, bias_decay=0.5),
        ct.DUFM(1, 6, 2, 0.01, bias=True, loss="cross-entropy"),
        ct.DUFM(3, 6, SIZES, 0.01, activation="linear"),
        ct.DUFM(3, 6, 2, 0.01, activation="linear", bias=True),
    ],
)
def test_without_relus_they_are_the_proven_optimum(p):
    assert ct.dnc(p).loss == ct.best_known(p).loss == ct.optimum(p).loss
    if p.L == 1:  # the descent, which serves where there is no formula, finds it too
        assert isinstance(one_layer_optimum(p), Refitted)
        assert one_layer_optimum(p).loss == pytest.approx(ct.optimum(p).loss, rel=1e-12)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("decay", [1e-3, 0.03])
@pytest.mark.parametrize("variant", VARIANTS[1:])
def test_at_one_layer_dnc_meets_the_conditions_of_a_global_minimum(variant, decay, loss):
    """The problem is convex in the outputs, with their nuclear norm as the penalty."""
    p = ct.DUFM(1, 6, weight_decay=decay, loss=loss, **variant)
    weights = ct.dnc(p).weights()
    outputs = p.outputs(weights)
    predicted = outputs if loss == "squared" else softmax(outputs, axis=0)
    slopes = (predicted - np.eye(6)[:, p.labels]) / p.N
    H, W = weights[:2]
    assert np.linalg.norm(slopes, 2) <= decay * (1 + 1e-5)
    assert -np.vdot(slopes, W @ H) == pytest.approx(decay * np.linalg.norm(W @ H, "nuc"), rel=1e-5)
    if p.bias:
        assert slopes.sum(axis=1) == pytest.approx(-p.bias_decay * weights[2], abs=1e-6)


@pytest.mark.parametrize("loss", LOSSES)
def test_the_gradient_is_that_of_differences(loss):
    reduced = Reduced(problem(loss, n=SIZES, bias=True, bias_decay=0.05))
    shapes = [(3, 6), (4, 3), (5, 4), *([] if reduced.has_ridge else [(6, 5), (6, 1)])]
    ends = np.cumsum([np.prod(shape) for shape in shapes])

    def slopes(x):
        return reduced.slopes(list(map(np.reshape, np.split(x, ends[:-1]), shapes)))

    x = np.random.default_rng(0).normal(size=ends[-1])
    gradient = np.concatenate([part.ravel() for part in slopes(x)[1]])
    assert gradient == pytest.approx(approx_fprime(x, lambda y: slopes(y)[0]), rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("solve", [ct.dnc, ct.srg, ct.best_known])
@pytest.mark.parametrize("bias", [False, True])
def test_hidden_biases_are_zero_and_said_to_be_unused(solve, bias):
    p = problem("squared", hidden_bias=True, bias=bias, bias_decay=0.1)
    s = solve(p)
    assert s.origin.endswith("hidden biases unused")
    assert not np.concatenate(s.weights()[4:6]).any()
    assert p.objective(s.weights(width=50)) == pytest.approx(s.loss, rel=1e-10)


@pytest.mark.parametrize(
    "ask",
    [
        lambda s: s.cost_index,
        lambda s: s.threshold,
        lambda s: s.formulas,
        lambda s: s.precise_loss(),
        ct.latex,
        ct.appendix,
        lambda s: ct.certify(s, "never-written.json"),
        lambda s: ct.direct_sum(ct.DUFM(3, 6), s),
    ],
)
@pytest.mark.parametrize("variant", [{"bias": True}, {"n": SIZES}, {"hidden_bias": True}])
def test_what_needs_a_formula_refuses(variant, ask):
    s = ct.srg(problem("squared", **variant))
    with pytest.raises(InputError):
        ask(s)
    assert pickle.loads(pickle.dumps(s)).loss == s.loss


@pytest.mark.parametrize("loss", LOSSES)
def test_the_display_of_dnc_with_unequal_classes_has_their_loss(loss):
    from collapsetheory.writing.displays import display

    p = ct.DUFM(3, 6, SIZES, 0.004, loss=loss)
    assert float(display(ct.dnc(p)).evaluate(p)) == pytest.approx(ct.dnc(p).loss, rel=1e-12)


@pytest.mark.parametrize(
    ("solve", "p", "words"),
    [
        (ct.srg, ct.DUFM(3, 2001, bias=True), "K must"),
        (ct.best_known, ct.DUFM(101, 5, bias=True), "L must"),
        (ct.dnc, ct.DUFM(3, 5, weight_decay=1e-20, bias=True), "mean decay of at least"),
        (ct.dnc, ct.DUFM(3, 6, SIZES, width=5), "needs a width of 6"),
        (ct.srg, ct.DUFM(3, 6, SIZES, width=5), "needs a width of 6"),
        (ct.srg, ct.DUFM(3, 3, bias=True), "SRG needs"),
        (ct.dnc, ct.DUFM(3, 6, SIZES, bias=True, activation="linear"), "deep linear"),
        (ct.best_known, ct.DUFM(1, 6, SIZES, label_smoothing=0.1), "label_smoothing"),
        (ct.dnc, ct.DUFM(3, 6, bias=True, layer_norm=True), "layer_norm"),
        (ct.lower_bound, ct.DUFM(3, 6, bias=True), "bias=True"),
        (ct.lower_bound, ct.DUFM(3, 6, bias=True, bias_decay=1e-9), "says nothing"),
        (ct.index_bound, ct.DUFM(3, 6, SIZES), "unequal"),
    ],
)
def test_refusals(solve, p, words):
    with pytest.raises(InputError, match=words):
        solve(p)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    sizes=st.lists(st.integers(1, 30), min_size=2, max_size=7),
    log_decay=st.floats(-5, -1),
    loss=st.sampled_from(LOSSES),
    bias_decay=st.sampled_from([None, 10.0, 1e4]),
)
def test_the_bound_is_below_the_optimum_of_one_layer(sizes, log_decay, loss, bias_decay):
    p = ct.DUFM(1, len(sizes), sizes, 10**log_decay, loss=loss)
    if bias_decay:
        p = replace(p, bias=True, bias_decay=bias_decay)
    assert 0 < ct.lower_bound(p) <= ct.best_known(p).loss


@pytest.mark.parametrize(("K", "bias_decay"), [(2, 0.1), (5, 0.1), (5, 10.0)])
def test_at_one_layer_a_decayed_bias_saves_all_that_the_bound_allows(K, bias_decay):
    p = ct.DUFM(1, K, 3, 0.01, bias=True, bias_decay=bias_decay)
    assert ct.lower_bound(p) == pytest.approx(ct.optimum(p).loss, rel=1e-10)


@pytest.mark.parametrize("loss", LOSSES)
def test_the_bound_tends_to_the_plain_one(loss):
    p = ct.DUFM(4, 10, 10**9, 0.004, 4e-12, loss=loss)
    nearly = replace(p, n=[10**9 + k for k in range(10)], bias=True, bias_decay=1e40)
    assert ct.lower_bound(nearly) == pytest.approx(ct.lower_bound(p), rel=1e-7)


@pytest.mark.parametrize("loss", LOSSES)
def test_many_orthogonal_means_give_the_last_layer_of_any_rotation_of_them(loss):
    reduced = Reduced(problem(loss, K=70, n=list(range(1, 71)), bias=True))
    rng = np.random.default_rng(0)
    means, classifier = np.eye(60, 70) * rng.random(70), rng.normal(size=(70, 60))
    rotation, bias = np.linalg.qr(rng.normal(size=(60, 60))).Q, rng.normal(size=(70, 1))
    diagonal = reduced.last_layer(means, [classifier, bias])
    dense = reduced.last_layer(rotation @ means, [classifier @ rotation.T, bias])
    assert diagonal.value == pytest.approx(dense.value, rel=1e-10)
    assert diagonal.in_log_lengths() == pytest.approx((diagonal.in_means() * means).sum(axis=0))
    assert rotation @ diagonal.in_means() == pytest.approx(dense.in_means())
    if not reduced.has_ridge:
        assert diagonal.gradients[0] == pytest.approx(dense.gradients[0] @ rotation)
