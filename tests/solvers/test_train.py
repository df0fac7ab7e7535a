from dataclasses import replace

import numpy as np
import pytest
import torch

import collapsetheory as ct
from collapsetheory import measure
from collapsetheory.solvers import Status, compare
from collapsetheory.solvers.descent import _batch, _train
from tests.oracles import close

CE = {"loss": "cross-entropy"}
DOUBLE = {"dtype": "float64"}
SMALL = ct.DUFM(3, 3, 4, 0.01)
VARIANTS = [
    ct.DUFM(3, 4, 3, [0.01, 0.002, 0.02], 0.005),
    ct.DUFM(1, 3, [4, 1, 2], 0.01, nonnegative=True, **CE),
    ct.DUFM(2, 3, [1, 5, 2], 0.01, activation="linear", bias=True, bias_decay=0.1),
    ct.DUFM(3, 3, 2, 0.01, bias=True, **CE),
]
OPTIMISERS = {
    "gd": lambda w: torch.optim.SGD(w, 0.02),
    "momentum": lambda w: torch.optim.SGD(w, 0.02, momentum=0.9),
    "adam": lambda w: torch.optim.Adam(w, 0.02),
}


def autograd_steps(p, start, optimiser, steps):
    w = [torch.tensor(x, requires_grad=True) for x in start]
    descent, labels = OPTIMISERS[optimiser](w), torch.tensor(p.labels)
    for _ in range(steps):
        out = w[1] @ w[0]
        for W in w[2 : p.L + 1]:
            out = W @ (out.relu() if p.activation == "relu" else out)
        out = out.T + w[-1] if p.bias else out.T
        if p.loss == "squared":
            fit = (out - torch.eye(p.K)[labels]).square().sum() / (2 * p.N)
        else:
            fit = torch.nn.functional.cross_entropy(out, labels)
        descent.zero_grad()
        (fit + sum(d * x.square().sum() for d, x in zip(p.decays, w, strict=True)) / 2).backward()
        descent.step()
        if p.nonnegative:
            w[0].data.clamp_(min=0)
    return [x.detach().numpy() for x in w]


def assert_same(first, second, tolerance=1e-10):
    for x, y in zip(first, second, strict=True):
        np.testing.assert_allclose(x, y, atol=tolerance, rtol=0)


@pytest.mark.parametrize("collapsed", [False, True])
@pytest.mark.parametrize("optimiser", OPTIMISERS)
@pytest.mark.parametrize("p", VARIANTS)
def test_steps_agree_with_autograd(p, optimiser, collapsed):
    start = ct.train(p, 15, steps=0, seed=3, **DOUBLE).weights(0)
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


def test_splitting_to_fit_memory_changes_nothing(monkeypatch):
    options = {"runs": 5, "steps": 1400, "optimiser": "momentum", "lr": 0.1, "device": "cpu"}
    whole = ct.train(SMALL, 8, **options, **DOUBLE)
    monkeypatch.setattr(_train, "_HOST_BYTES", 100_000)
    monkeypatch.setattr(_train, "_CACHE_BYTES", 1)
    split = ct.train(SMALL, 8, **options, **DOUBLE)
    assert split.losses == close(whole.losses, 1e-9)
    assert (split.collapsed_at == whole.collapsed_at).all() and split.collapsed_at.max() > 0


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
    runs = ct.train(p, 10, steps=300, **DOUBLE)
    h, w = runs.history, runs.weights(0)
    for l, H in enumerate(p.features(w)):
        M = p.class_means(H)
        assert h.dnc1[0, -1, l] == close(measure.nc1(H.T, p.labels), 1e-8)
        assert h.dnc2[0, -1, l] == close(np.linalg.cond(M), 1e-8)
        assert h.singular_values[0, -1, l] == close(np.linalg.svd(M)[1], 1e-8)
    longer, full = (ct.train(p, 10, steps=3000, shortcut=flag) for flag in (True, False))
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
        Status.CONVERGED: ct.train(SMALL, start=ct.dnc(SMALL), tolerance=1e-6),
        Status.OUT_OF_STEPS: ct.train(SMALL, steps=1500, lr=1e-9),
        Status.ZERO: ct.train(ct.DUFM(3, 3, 1, 0.5), tolerance=1e-6),
        Status.LOST_CLASSES: ct.train(SMALL, start=lost, tolerance=1e-6),
    }
    assert [runs.status[0] for runs in ends.values()] == list(ends)
    assert ends[Status.CONVERGED].steps[0] == 1000
    assert ends[Status.CONVERGED].ranks.tolist() == [[3, 3, 3]]


@pytest.mark.parametrize("calls", [1, 9, 25])
def test_an_interrupted_job_resumes_to_the_same_result(calls, tmp_path, monkeypatch):
    def job(**more):
        return ct.train(SMALL, 8, 3, 2000, 0.01, optimiser="adam", records=9, **DOUBLE, **more)

    path, countdown, record = (
        tmp_path / "runs.npz",
        iter(range(calls, -1, -1)),
        _batch.Batch._record,
    )

    def interrupting(*args):
        if not next(countdown):
            raise KeyboardInterrupt
        record(*args)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(_batch.Batch, "_record", interrupting)
        patch.setattr(_train, "_CACHE_BYTES", 1)
        job(checkpoint=path)
    assert "unfinished" in ct.Runs.load(path).status
    resumed, straight, loaded = job(checkpoint=path), job(), ct.Runs.load(path)
    for runs in (resumed, loaded):
        assert runs.plan == straight.plan and (runs.status == straight.status).all()
        assert_same(runs.weights(2), straight.weights(2), 1e-6)
        np.testing.assert_allclose(runs.history.loss, straight.history.loss, rtol=1e-6)
    with pytest.raises(ct.InputError, match="other seeds"):
        job(checkpoint=path, seed=1)


def test_files_of_other_kinds_are_refused(tmp_path):
    np.savez(tmp_path / "pickled.npz", x=np.array([{}], object))
    (tmp_path / "cut.npz").write_bytes((tmp_path / "pickled.npz").read_bytes()[:50])
    for name in ("pickled.npz", "cut.npz", "missing.npz"):
        with pytest.raises(ct.InputError, match="cannot read"):
            ct.Runs.load(tmp_path / name)


def test_geometry_is_recognised_up_to_relabelling():
    p = ct.DUFM(4, 10, 2, 0.004)
    order = np.random.default_rng(0).permutation(10)
    H, *hidden, W = ct.srg(p).weights()
    found = compare(p, [H[:, ::2][:, order].repeat(2, axis=1), *hidden, W[order]])
    assert found.geometry == "SRG" and found.gaps["SRG"] == pytest.approx(0, abs=1e-14)
    assert found.gaps["DNC"] < 0 < found.gaps["lower bound"] and found.schatten.hypothesis_holds
    assert compare(p, ct.dnc(p).weights()).geometry == "DNC"
    tied = ct.from_means(ct.DUFM(2, 2), [np.eye(2) - 0.5])  # DNC's loss, from a layer of rank 1
    assert compare(tied.problem, tied.weights()).geometry == "DNC"
    assert ct.train(p, steps=5).compare(0).geometry is None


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


@pytest.mark.parametrize("optimiser", OPTIMISERS)
@pytest.mark.parametrize("p", VARIANTS)
def test_a_gpu_agrees_with_the_cpu(p, optimiser, device):
    cpu, gpu = (
        ct.train(p, 8, 3, 250, 0.02, optimiser=optimiser, device=where, **DOUBLE)
        for where in ("cpu", device)
    )
    assert_same(cpu.weights(2), gpu.weights(2), 1e-8)
