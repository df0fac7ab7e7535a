"""Training and the local test on a GPU, against the CPU."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import collapsetheory as ct
from collapsetheory._core import replay
from collapsetheory.solvers.engine.gpu import Gpu
from tests.oracles import close
from tests.solvers.common import DOUBLE, OPTIMISERS, SMALL, VARIANTS, assert_same, interrupted


def assert_same_runs(found, expected, tolerance=1e-9):
    for run in range(len(expected)):
        assert_same(found.weights(run), expected.weights(run), tolerance)
    assert (found.status == expected.status).all()
    assert (found.collapsed_at == expected.collapsed_at).all()
    np.testing.assert_allclose(found.history.loss, expected.history.loss, rtol=1e3 * tolerance)


@pytest.mark.parametrize("shortcut", [False, True])
@pytest.mark.parametrize("optimiser", OPTIMISERS)
@pytest.mark.parametrize("p", VARIANTS)
def test_the_cpus_weights_across_a_checkpoint(p, optimiser, shortcut, device, tmp_path):
    start = ct.train(p, 8, steps=0, lr=0.5, device="cpu", **DOUBLE).weights(0)
    start[0] = p.class_means(start[0])[:, p.labels]  # so that the shortcut is taken, if allowed

    def job(where, **more):
        options = {"optimiser": optimiser, "shortcut": shortcut, "records": 3} | DOUBLE | more
        return ct.train(p, steps=120, lr=[0.02, 0.01], start=start, device=where, **options)

    with interrupted(after=1):
        job(device, checkpoint=tmp_path / "runs.npz")
    assert ct.Runs.load(tmp_path / "runs.npz").steps.tolist() == [30, 30]
    found = job(device, checkpoint=tmp_path / "runs.npz")
    assert_same_runs(found, job("cpu"))
    assert (found.collapsed_at == 0).all() == shortcut


def test_runs_collapse_and_diverge_each_at_its_own_step(device):
    p = ct.DUFM(2, 3, 10, 0.03, activation="linear")
    rates = [0.5, 0.3, 1e3, 0.2]
    cpu, gpu = (
        ct.train(p, 6, steps=1400, lr=rates, records=3, device=where, **DOUBLE)
        for where in ("cpu", device)
    )
    assert len(set(cpu.collapsed_at)) == 4 and (gpu.collapsed_at == cpu.collapsed_at).all()
    assert gpu.status.tolist() == cpu.status.tolist() and gpu.status[2] == "diverged"
    for run in (0, 1, 3):
        assert_same(gpu.weights(run), cpu.weights(run), 1e-9)


def test_the_automatic_method(device):
    p = ct.DUFM(2, 3, 4, 0.02, activation="linear")
    cpu, gpu = (ct.train(p, 6, 2, 3000, device=where, **DOUBLE) for where in ("cpu", device))
    assert_same_runs(gpu, cpu, 1e-7)
    assert gpu.losses == close(ct.optimum(p).loss, 1e-6)


def test_the_local_test(device):
    p = ct.DUFM(4, 6, 2, 0.004)
    cpu, gpu = (
        ct.local_minimum(p, ct.srg(p), starts=2, steps=150, device=where)
        for where in ("cpu", device)
    )
    assert gpu.decreases[0] > 0 and gpu.decreases == pytest.approx(cpu.decreases, abs=1e-9)


def test_products_are_not_rounded_to_tf32(device):
    p = ct.DUFM(3, 8, 8, 0.01, activation="linear")
    torch.set_float32_matmul_precision("high")
    try:
        cpu, gpu = (ct.train(p, 32, 2, 20, 0.2, device=where) for where in ("cpu", device))
    finally:
        torch.set_float32_matmul_precision("highest")
    assert_same_runs(gpu, cpu, 3e-6)


def test_threads_share_a_gpu(device):
    def job(seed, where=device):
        return ct.train(SMALL, 8, 2, 60, 0.1, seed, records=2, device=where, **DOUBLE)

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(job, range(8)))
    for seed, runs in enumerate(results):
        assert_same_runs(runs, job(seed, "cpu"))


@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_a_step_is_one_replay_and_never_waits_for_the_host(optimiser, standin):
    def counts(steps):
        standin.reset()
        ct.train(VARIANTS[3], 8, 2, steps, 0.02, optimiser=optimiser, records=2, device="sim")
        return standin.counts

    fewer, more = counts(20), counts(70)
    assert more["replays"] == fewer["replays"] + 50
    assert (more["syncs"], more["launches"]) == (fewer["syncs"], fewer["launches"])


def test_a_graph_without_its_step_reads_freed_memory(standin, monkeypatch):
    """The stand-in notices if a captured step is not kept alive."""

    def counter():
        total, stride = torch.zeros(1, device="sim"), torch.ones(1, device="sim")
        return total, replay.replayable(lambda: total.add_(stride), [total])

    total, step = counter()
    step()
    assert total.item() == 1
    del step._step
    with pytest.raises(RuntimeError, match="freed memory"):
        step()


def test_a_graph_that_differs_from_its_step_is_an_error(standin, monkeypatch):
    faithful = torch.cuda.CUDAGraph.replay

    def without_the_last_kernel(graph):
        graph.calls = graph.calls[:-1]
        faithful(graph)

    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", without_the_last_kernel)
    with pytest.raises(ct.DeviceError, match="check-device"):
        ct.train(SMALL, steps=5, lr=1e-3, device="sim")


@pytest.mark.parametrize(
    "options", [{"lr": 0.5, "tolerance": 1e-4}, {}], ids=["fixed", "automatic"]
)
def test_a_thousand_runs_need_few_graphs(options, standin, monkeypatch):
    monkeypatch.setattr(Gpu, "idle_work", 0)  # as if these runs were large
    problems = [ct.DUFM(1, 2, 4, decay) for decay in np.geomspace(0.02, 0.2, 1000)]
    runs = ct.train(problems, 3, steps=3000, records=2, device="sim", **options)
    assert len(set(runs.collapsed_at)) > 2 and (runs.status == "converged").mean() > 0.9
    assert standin.counts["captures"] <= 12


def test_memory_that_another_process_took_is_done_without(standin):
    job = {"p": SMALL, "width": 8, "runs": 9, "steps": 10, "lr": 0.1, "records": 2} | DOUBLE
    standin.largest_allocation = 8000  # the weights of three runs
    assert_same_runs(ct.train(**job, device="sim"), ct.train(**job, device="cpu"))
    assert standin.counts["captures"] >= 3
    standin.largest_allocation = 100
    with pytest.raises(ct.DeviceError, match="too little free memory"):
        ct.train(**job, device="sim")


def test_a_device_without_float64_is_refused_before_any_work(standin, tmp_path):
    standin.has_float64 = False
    with pytest.raises(ct.InputError, match="float64"):
        ct.train(SMALL, device="sim", checkpoint=tmp_path / "runs.npz")
    with pytest.raises(ct.InputError, match="float64"):
        ct.local_minimum(SMALL, ct.dnc(SMALL), device="sim")
    assert not list(tmp_path.iterdir())


def test_a_matrix_of_one_entry_is_no_scalar(device):
    p = ct.DUFM(3, 2, 1, 0.01, activation="linear")
    weights = ct.train(p, 1, steps=0, device="cpu").weights(0)
    cpu, gpu = (ct.local_minimum(p, weights, steps=30, device=where) for where in ("cpu", device))
    assert gpu.decreases == pytest.approx(cpu.decreases, rel=1e-9)
