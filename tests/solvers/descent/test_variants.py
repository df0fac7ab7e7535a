"""Training with shortcuts, LayerNorm, hidden biases, a leaky ReLU, smoothing and free factors."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.stats import entropy

import collapsetheory as ct
from tests.oracles import close
from tests.solvers.common import (
    CE,
    DOUBLE,
    OPTIMISERS,
    assert_same,
    autograd_steps,
    interrupted,
    torch_objective,
)

NORMED = {"residual": True, "layer_norm": True}
EACH_ALONE = [
    {"residual": True},
    {"layer_norm": True},
    {"hidden_bias": True, "bias_decay": 0.1},
    {"activation": "leaky-relu"},
    {"label_smoothing": 0.1},
    {"label_smoothing": 0.1, **CE},
    {"weight_decay": 0, "feature_decay": 0},
]


@st.composite
def mixtures(draw):
    L, K = draw(st.integers(1, 4)), draw(st.integers(2, 4))
    decays = draw(st.lists(st.sampled_from([0, 0.003, 0.05]), min_size=L + 2, max_size=L + 2))
    flags = ("residual", "layer_norm", "hidden_bias", "bias", "nonnegative")
    fields = {name: draw(st.booleans()) for name in flags}
    fields["loss"] = draw(st.sampled_from(["squared", "cross-entropy"]))
    fields["activation"] = draw(st.sampled_from(["relu", "linear", "leaky-relu"]))
    fields["label_smoothing"] = draw(st.sampled_from([0, 0.1, 1]))
    if fields["activation"] == "leaky-relu":
        fields["negative_slope"] = draw(st.sampled_from([0, 0.01, 0.3, 1]))
    if fields["layer_norm"]:
        fields["layer_norm_eps"] = draw(st.sampled_from([1e-5, 0.1]))
    if fields["bias"] or fields["hidden_bias"]:
        fields["bias_decay"] = decays[-1]
    n = draw(st.lists(st.integers(1, 3), min_size=K, max_size=K))
    return ct.DUFM(L, K, n, decays[:L], decays[L], **fields)


def random_start(p, seed, collapsed=False):
    """Weights and biases that are not zero, in layers of several widths where that is allowed."""
    rng = np.random.default_rng(seed)
    widths = rng.integers(9, 20, p.L)
    rows = [*([widths[0]] * p.L if p.residual else widths), p.K]
    H1 = (
        rng.normal(size=(rows[0], p.K))[:, p.labels]
        if collapsed
        else rng.normal(size=(rows[0], p.N))
    )
    matrices = [rng.normal(size=(rows[l + 1], rows[l])) / rows[l] for l in range(p.L)]
    biases = [rng.normal(size=rows[l]) / 3 for l in p.architecture.biased]
    return [np.abs(H1) if p.nonnegative else H1, *matrices, *biases]


def check_against_autograd(p, start, optimiser, device, steps=3):
    options = {"optimiser": optimiser, "device": device, "records": 2} | DOUBLE
    runs = ct.train(p, steps=steps, lr=0.02, start=start, **options)
    expected = autograd_steps(p, start, optimiser, steps)
    assert_same(runs.weights(0), expected)
    loss = torch_objective(p, [torch.tensor(x) for x in expected]).item()
    assert [runs.losses[0], runs.history.loss[0, -1]] == close([loss, loss])
    return runs


@pytest.mark.parametrize("fields", EACH_ALONE)
def test_each_variants_steps_agree_with_autograd(fields, device):
    p = replace(ct.DUFM(3, 3, 2, 0.01), **fields)
    for where in ("cpu", device):
        for optimiser in OPTIMISERS:
            check_against_autograd(p, random_start(p, 0), optimiser, where)


# Adam is left to the test above, as it magnifies the rounding of a gradient that is exactly zero.
@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(mixtures(), st.sampled_from(["gd", "momentum", "nesterov"]), st.booleans(), st.integers(0))
def test_mixtures_agree_with_autograd(device, p, optimiser, collapsed, seed):
    start = random_start(p, seed, collapsed)
    for where in ("cpu", device):
        runs = check_against_autograd(p, start, optimiser, where)
        assert (runs.collapsed_at[0] == 0) == (collapsed and p.N > p.K)


@pytest.mark.parametrize(("L", "loss"), [(1, 0.03920), (4, 0.02338), (8, 0.01665)])
def test_the_defaults_reach_the_collapsed_residual_network(L, loss):
    runs = ct.train(ct.DUFM(L, 10, weight_decay=0.004, residual=True), runs=2)
    assert runs.losses.round(5).tolist() == [loss] * 2 and (runs.status == "converged").all()
    last = np.searchsorted(runs.history.steps, runs.steps[0])
    assert runs.history.dnc2[0, last] == close(np.ones(L), 1e-3)


def test_a_deep_residual_network_trains():
    p = ct.DUFM(50, 3, weight_decay=0.004, residual=True)
    runs = ct.train(p, 8)
    assert runs.status[0] == "converged" and runs.losses[0] == close(ct.dnc(p).loss, 1e-5)


@pytest.mark.parametrize(("L", "feature_decay"), [(1, 0), (4, 0), (8, 0), (3, 0.004)])
def test_with_layer_norm_depth_changes_nothing(L, feature_decay):
    """K orthogonal features of squared length d leave a ridge regression."""
    K, width, decay = 4, 8, 0.004
    runs = ct.train(ct.DUFM(L, K, 3, decay, feature_decay, **NORMED), width)
    assert runs.status[0] == "converged"
    assert runs.losses[0] == close(K * decay / (width + K * decay) / 2, 1e-4)


@pytest.mark.parametrize(
    "fields",
    [
        {"layer_norm": True, "weight_decay": 0.03},
        {"hidden_bias": True, "bias": True},
        {"hidden_bias": True, "residual": True, "bias_decay": 0.01, **CE},
        {"activation": "leaky-relu", "negative_slope": 0.2, "label_smoothing": 0.1, **CE},
    ],
)
def test_a_converged_variant_is_a_minimum_by_the_local_test(fields):
    p = replace(ct.DUFM(3, 3, 2, 0.004), **fields)
    runs, early = ct.train(p, 8), ct.train(p, 8, steps=20)
    assert (runs.status[0], early.status[0]) == ("converged", "out of steps")
    gains = [
        max(ct.local_minimum(p, x.weights(0), starts=1, steps=300).decreases) for x in (runs, early)
    ]
    assert gains[0] < 1e-4 < gains[1]


@pytest.mark.parametrize(
    "p",
    [
        ct.DUFM(2, 3, 2, 0.01, 0),
        ct.DUFM(2, 3, 2, 0.01, 0, label_smoothing=0.1, **CE),
        ct.DUFM(2, 3, 2, [0.01, 0], 0.01, residual=True),
        ct.DUFM(2, 3, 2, 0.01, 0, hidden_bias=True, bias_decay=0.01),
        ct.DUFM(2, 3, 2, [0.01, 0], 0.01, hidden_bias=True, bias_decay=0.01),
        ct.DUFM(2, 3, 2, 0, **CE),
        ct.DUFM(2, 3, 2, 0, **NORMED, **CE),
    ],
)
@pytest.mark.parametrize("options", [{}, {"lr": 0.1, "tolerance": 1e-2}])
def test_a_run_that_would_grow_for_ever_says_so(p, options):
    short, long = (ct.train(p, 8, steps=steps, **options, **DOUBLE) for steps in (400, 12000))
    assert short.status[0] == long.status[0] == "no minimum"
    assert long.losses[0] < short.losses[0]


def test_without_decay_a_perfect_fit_has_converged():
    squared, smoothed = ct.DUFM(3, 3, 2, 0), ct.DUFM(3, 3, 2, 0, label_smoothing=0.3, **CE)
    for p, least in ((squared, 0), (smoothed, entropy([0.8, 0.1, 0.1]))):
        runs = ct.train(p)
        assert runs.status[0] == "converged" and runs.losses[0] == pytest.approx(least, abs=1e-9)
    assert ct.train(squared, lr=0.1, tolerance=1e-4).status[0] == "converged"
    assert ct.local_minimum(ct.DUFM(1, 3, 1, 0), [np.eye(3)] * 2, steps=10).is_minimum


def test_free_and_decayed_runs_share_a_batch():
    problems = [ct.DUFM(2, 3, 1, 0.01), ct.DUFM(2, 3, 1, 0.01, 0), ct.DUFM(2, 3, 1, 0)]
    runs = ct.train(problems, 8, steps=30000)
    assert runs.status.tolist() == ["converged", "no minimum", "converged"]
    with pytest.raises(ct.InputError, match="differ only in their decays"):
        ct.train([problems[0], replace(problems[0], residual=True)])


def test_hidden_biases_that_creep_towards_a_last_one_have_not_converged():
    p = ct.DUFM(3, 3, 1, 0.004, hidden_bias=True)
    creeping, limit = (ct.train(q, 8, steps=100_000) for q in (p, replace(p, bias=True)))
    assert (creeping.status[0], limit.status[0]) == ("out of steps", "converged")
    assert 0 < creeping.losses[0] / limit.losses[0] - 1 < 1e-3


def test_idle_blocks_are_not_the_zero_solution():
    p = ct.DUFM(3, 3, 1, 1e-15, residual=True)
    idle = [np.eye(3), np.zeros((3, 3)), np.zeros((3, 3)), np.eye(3) / 2]
    assert ct.train(p, start=idle, steps=0).status[0] == "out of steps"
    assert ct.train(replace(p, weight_decay=2, feature_decay=2), 4).status[0] == "zero solution"


def test_zero_is_left_where_shortcuts_make_it_a_saddle():
    p = ct.DUFM(3, 3, 1, 0.05, residual=True)
    runs = ct.train(p, start=[np.zeros((3, 3))] * 4, perturbation=1e-7)
    assert runs.status[0] == "converged" and runs.losses[0] < 0.2


def test_samples_that_only_layer_norm_makes_alike_keep_their_own_steps():
    p = ct.DUFM(2, 3, 2, 0.01, layer_norm=True)
    start = random_start(p, 0, collapsed=True)
    start[0] = start[0] * np.tile([1, 2], 3)
    assert check_against_autograd(p, start, "gd", "cpu").collapsed_at[0] == -1


def test_a_start_is_widened_only_where_that_keeps_its_outputs():
    p = ct.DUFM(3, 3, residual=True, hidden_bias=True, bias=True)
    start = random_start(p, 0)
    wide = ct.train(p, 25, steps=0, start=start, **DOUBLE)
    assert wide.plan.widths == (25,) * 3 and wide.losses[0] == close(p.objective(start))
    with pytest.raises(ct.InputError, match="cannot be widened"):
        ct.train(replace(p, layer_norm=True), 25, start=start)


def test_the_automatic_method_on_a_gpu_across_a_checkpoint(device, tmp_path):
    p = ct.DUFM(2, 3, 2, 0.05, hidden_bias=True, activation="linear", **NORMED)
    options = {"width": 6, "steps": 120, "records": 2} | DOUBLE
    with interrupted(after=5):
        ct.train(p, device=device, checkpoint=tmp_path / "runs.npz", **options)
    resumed = ct.train(p, device=device, checkpoint=tmp_path / "runs.npz", **options)
    assert_same(resumed.weights(0), ct.train(p, device="cpu", **options).weights(0), 1e-7)
