"""Stating a problem with shortcuts, LayerNorm, hidden biases, a leaky ReLU or smoothing."""

import pickle

import numpy as np
import pytest

import collapsetheory as ct
from tests.oracles import close

EYE = np.eye(3)


def test_the_collapsed_residual_network_has_the_loss_of_its_three_scales():
    L, K, decay, (a, w, b) = 5, 3, 0.004, (0.5, 0.2, 0.7)
    p = ct.DUFM(L, K, weight_decay=decay, residual=True)
    fit, penalty = p.parts([a * EYE, *[w * EYE] * (L - 1), b * EYE])
    assert fit == close((a * (1 + w) ** (L - 1) * b - 1) ** 2 / 2)
    assert penalty == close(decay * K / 2 * (a**2 + (L - 1) * w**2 + b**2))


def test_layer_norm_holds_at_any_scale():
    p = ct.DUFM(2, 3, weight_decay=0, layer_norm=True)
    for layer in p.features([1e200 * EYE, 1e200 * EYE, EYE]):
        np.testing.assert_allclose(layer, (3 * EYE - 1) / np.sqrt(2))
    assert not p.outputs([0 * EYE, EYE, EYE]).any()


def test_what_changes_nothing_with_one_layer_is_no_variant():
    p = ct.DUFM(1, 3, residual=True, hidden_bias=True, activation="leaky-relu")
    solution = ct.optimum(p)
    assert not p.departures and solution.loss == ct.optimum(ct.DUFM(1, 3)).loss
    assert p.objective(solution.weights()) == close(solution.loss)


def test_a_problem_survives_its_text_and_its_pickle():
    plain, variant = ct.DUFM(2, 3), ct.DUFM(2, 3, 1, 0, layer_norm=True, label_smoothing=0.1)
    assert repr(plain).endswith("width=None)") and variant.mean_decay == 0
    assert repr(variant).endswith("width=None, layer_norm=True, label_smoothing=0.1)")
    for p in (plain, variant):
        assert pickle.loads(pickle.dumps(p)) == p


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"negative_slope": 0.2}, "needs activation='leaky-relu'"),
        ({"activation": "leaky-relu", "negative_slope": 2}, "from 0 to 1"),
        ({"layer_norm_eps": 1e-6}, "needs layer_norm=True"),
        ({"layer_norm": True, "layer_norm_eps": 0}, "layer_norm_eps must be"),
        ({"label_smoothing": -0.1}, "label_smoothing must be"),
        ({"residual": "yes"}, "residual must be"),
        ({"weight_decay": False}, "must be 0 or"),
        ({"weight_decay": 1e-200}, "must be 0 or"),
    ],
)
def test_bad_fields_are_named(fields, message):
    with pytest.raises(ct.InputError, match=message):
        ct.DUFM(2, 3, **fields)


@pytest.mark.parametrize(
    ("fields", "weights", "message"),
    [
        ({"residual": True}, [EYE, EYE[:2], EYE[:, :2]], "W1 must be square"),
        ({"hidden_bias": True}, [EYE] * 3, "4 arrays from H1 to b1"),
        ({"hidden_bias": True}, [EYE, EYE, EYE, np.ones(2)], "b1 must have 3 rows"),
        ({"hidden_bias": True, "bias": True}, [EYE] * 3 + [np.ones(3), [1]], "bias must have K=3"),
    ],
)
def test_bad_weights_are_named(fields, weights, message):
    with pytest.raises(ct.InputError, match=message):
        ct.DUFM(2, 3, **fields).objective(weights)
