from dataclasses import replace

import numpy as np
import pytest

import collapsetheory as ct
from collapsetheory import measure
from collapsetheory.solvers import Status
from tests.oracles import close
from tests.solvers.common import (
    CE,
    DOUBLE,
    OPTIMISERS,
    SMALL,
    VARIANTS,
    assert_same,
    autograd_steps,
)


@pytest.mark.parametrize("collapsed", [False, True])
@pytest.mark.parametrize("optimiser", OPTIMISERS)
@pytest.mark.parametrize("p", VARIANTS)
def test_steps_agree_with_autograd(p, optimiser, collapsed):
    start = ct.train(p, 15, steps=0, lr=0.5, seed=3, **DOUBLE).weights(0)
    if collapsed:
        start[0] = np.repeat(p.class_means(start[0]), p.class_sizes, axis=1)
    runs = ct.train(p, steps=40, lr=0.02, start=start, optimiser=optimiser, **DOUBLE)
    assert (runs.collapsed_at[0] == 0) == collapsed
    assert_same(runs.weights(0), autograd_steps(p, start, optimiser, 40))
    assert runs.losses[0] == p.objective(runs.weights(0)) == close(runs.history.loss[0, -1])


def test_a_mixed_batch_equals_its_runs_alone_and_one_bad_run_spoils_nothing():
    problems = [SMALL, replace(SMALL, weight_decay=0.02), SMALL]
    seeds, rates = [7, 2, 5], [0.3, 0.1, 1e3]
    together = ct.train(problems, 8, steps=250, lr=rates, seed=seeds, **DOUBLE)
    for i in (0, 1):
        alone = ct.train(problems[i], 8, steps=250, lr=rates[i], seed=seeds[i], **DOUBLE)
        assert_same(together.weights(i), alone.weights(0))
    assert together.status[2] == "diverged" and together.losses[2] == np.inf
    assert (together.ranks[2] == -1).all()
    with pytest.raises(ct.InputError, match="diverged"):
        together.weights(2)


@pytest.mark.parametrize("factor", [0.5, 1.5])
@pytest.mark.parametrize(
    "p",
    [
        ct.DUFM(1, 4, 3),
        ct.DUFM(1, 4, 3, bias=True),
        ct.DUFM(1, 4, 3, bias=True, bias_decay=3),
        ct.DUFM(1, 4, 3, bias=True, bias_decay=3, width=2),
        ct.DUFM(1, 4, 3, **CE),
        ct.DUFM(1, 3, [9, 5, 1], nonnegative=True, **CE),
        ct.DUFM(1, 3, [9, 5, 1]),
        ct.DUFM(2, 3, [4, 4, 3], activation="linear", width=2),
        ct.DUFM(3, 2, 2),
    ],
)
def test_descent_reaches_known_optima_and_never_passes_them(p, factor):
    decay = factor * ct.optimum(p).threshold * p.weight_decay / p.mean_decay
    p = replace(p, weight_decay=decay, feature_decay=decay)
    runs = ct.train(p, p.width or 16, 8, 6000, 0.3, tolerance=1e-12, records=2, **DOUBLE)
    assert -1e-14 < runs.losses.min() - ct.optimum(p).loss < 1e-6


def test_the_history_agrees_with_the_public_measures_and_the_shortcut_hides_nothing():
    p = ct.DUFM(3, 3, [6, 3, 4], 0.01)
    runs = ct.train(p, 10, steps=300, lr=0.5, **DOUBLE)
    h, w = runs.history, runs.weights(0)
    for l, H in enumerate(p.features(w)):
        M = p.class_means(H)
        assert h.dnc1[0, -1, l] == close(measure.nc1(H.T, p.labels), 1e-8)
        assert h.dnc2[0, -1, l] == close(np.linalg.cond(M), 1e-8)
        assert h.singular_values[0, -1, l] == close(np.linalg.svd(M)[1], 1e-8)
    longer, full = (ct.train(p, 10, steps=3000, lr=0.5, shortcut=flag) for flag in (True, False))
    after = longer.history.steps > longer.collapsed_at[0]
    assert 0 < longer.collapsed_at[0] < 3000 and full.collapsed_at[0] == -1
    assert (np.isnan(longer.history.dnc1[0]).all(1) == after).all()
    assert np.isfinite(full.history.dnc1).all() and longer.losses == close(full.losses, 5e-3)


@pytest.mark.parametrize("optimiser", ["gd", "momentum"])
def test_stray_samples_keep_their_own_columns(optimiser):
    """One sample starts with no features, behind a dead ReLU, and never joins its class."""
    p = ct.DUFM(2, 2, [30, 20], 0.01)
    start = ct.dnc(ct.DUFM(2, 2, 1, 0.01)).weights()
    start[0] = start[0][:, p.labels]
    start[0][:, 7] = -0.1
    short, full = (
        ct.train(p, steps=900, lr=0.05, start=start, optimiser=optimiser, shortcut=flag, **DOUBLE)
        for flag in (True, False)
    )
    assert (short.merged_at[0], short.collapsed_at[0], full.merged_at[0]) == (0, -1, -1)
    assert 7 in short.strays[0]
    assert_same(short.weights(0), full.weights(0))
    np.testing.assert_allclose(short.history.dnc1, full.history.dnc1, rtol=1e-8)


def test_dnc_measures_as_dnc():
    h = ct.train(SMALL, start=ct.dnc(SMALL), steps=0).history
    found = [x[0, 0].tolist() for x in (h.dnc2, h.dnc3, h.rank, h.effective_rank)]
    assert np.allclose(found, [[1], [1], [3], [3]])


def test_each_status():
    lost = ct.dnc(SMALL).weights()
    lost[0][:, :4] = 0
    ends = {
        Status.CONVERGED: ct.train(SMALL, start=ct.dnc(SMALL), lr=0.5, tolerance=1e-6),
        Status.OUT_OF_STEPS: ct.train(SMALL, steps=1500, lr=1e-9),
        Status.ZERO: ct.train(ct.DUFM(3, 3, 1, 0.5), lr=0.5, tolerance=1e-6),
        Status.LOST_CLASSES: ct.train(SMALL, start=lost, lr=0.5, tolerance=1e-6),
    }
    assert [runs.status[0] for runs in ends.values()] == list(ends)
    assert ends[Status.CONVERGED].steps[0] == 1000
    assert ends[Status.CONVERGED].ranks.tolist() == [[3, 3, 3]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lr": 0}, "lr must be"),
        ({"lr": [0.1, 0.2], "runs": 3}, "each of 3 runs"),
        ({"optimiser": "sgd"}, "'gd', 'momentum', 'adam'"),
        ({"device": "abacus"}, "device must be"),
        ({"width": 10**6}, "GiB"),
        ({"perturbation": 0.1}, "needs a start"),
        ({"p": [SMALL, ct.DUFM(3, 4)]}, "differ only in their decays"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ct.InputError, match=message):
        ct.train(**({"p": SMALL} | options))


def test_a_fading_direction_is_not_convergence():
    """The constant direction of the logits fades only by the decay, at 5e-5 a step."""
    p = ct.DUFM(1, 5, 2, 1e-4, **CE)
    early = ct.train(p, lr=0.5)
    assert early.ranks[0, 0] > 4 and early.status[0] == Status.OUT_OF_STEPS
    late = ct.train(p, lr=0.5, steps=10**6, tolerance=1e-4, **DOUBLE)
    assert late.status[0] == Status.CONVERGED and late.ranks[0, 0] == 4
    assert late.losses[0] == close(ct.optimum(p).loss, 1e-5)


@pytest.mark.parametrize("optimiser", OPTIMISERS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_flat_loss_at_a_tiny_rate_is_not_convergence(optimiser, dtype):
    start = [1.1 * x for x in ct.dnc(SMALL).weights()]  # balanced, and far above the minimum
    options = {"steps": 1600, "lr": 1e-10, "tolerance": 1e-3, "optimiser": optimiser}
    runs = ct.train(SMALL, start=start, dtype=dtype, **options)
    assert np.ptp(runs.history.loss) < 1e-4 * runs.losses[0]
    assert runs.status[0] == Status.OUT_OF_STEPS and runs.steps[0] == 1600


@pytest.mark.parametrize("loss", ["squared", "cross-entropy"])
def test_a_class_that_the_bias_predicts_is_not_lost(loss):
    p = ct.DUFM(2, 3, 2, 0.004, bias=True, loss=loss)
    features = np.eye(3)[:2, p.labels]  # class 2 sits at the origin
    start = [features, np.eye(2), np.array([[1.0, 0], [0, 1], [-1, -1]]), np.array([0, 0, 1.0])]
    runs = ct.train(p, start=start, steps=0, lr=0.1)
    assert runs.status[0] == Status.OUT_OF_STEPS
    start[0][1] = 0  # and now class 1 too
    assert ct.train(p, start=start, steps=0, lr=0.1).status[0] == Status.LOST_CLASSES


def test_divergence_is_noticed_at_the_first_check():
    runs = ct.train(ct.DUFM(3, 3), lr=1e3, records=2)
    assert (runs.status[0], runs.steps[0]) == (Status.DIVERGED, 200)
