"""Every path on a GPU, against the CPU."""

from dataclasses import replace
from functools import partial

import pytest
import torch

from collapsetheory import InputError
from collapsetheory import multiview as mv
from collapsetheory._core.errors import DeviceError
from tests.multiview.settings import NOISY, ROUGH

BRIEF = replace(ROUGH, steps=20, extra_steps=20, distill_steps=20, self_distill_steps=20)
BRIEF = replace(BRIEF, members=2, students=1, pairs=2, single_view_tests=500, multi_view_tests=500)
DATA = mv.draw(BRIEF)
TARGETS = torch.linspace(-2, 2, 96).view(4, 24).T.sin().mul(3).softmax(-1)
RULES = {
    "labels": {},
    "distillation": {"targets": TARGETS},
    "self-distillation": {"targets": TARGETS, "lr": 0},
    "temperature": {"targets": TARGETS, "temperature": 2.5},
}
CONTRASTS = {
    "random features": partial(mv.random_feature_errors, BRIEF, lr=0.1),
    "mixture": partial(mv.gaussian_errors, BRIEF, "mixture", lr=0.1),
    "linear": partial(mv.gaussian_errors, BRIEF, "linear", lr=0.1),
}


@pytest.fixture(autouse=True)
def tf32():
    """Ask for rounded products, as many programs do. No result may depend on that."""
    torch.set_float32_matmul_precision("high")
    yield
    assert torch.get_float32_matmul_precision() == "high"
    torch.set_float32_matmul_precision("highest")


def assert_same(found, expected, device, tolerance):
    assert found.device.type == device
    torch.testing.assert_close(found.cpu(), expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
@pytest.mark.parametrize("data", [DATA, mv.draw(NOISY)], ids=["infinite", "finite"])
def test_the_steps(rule, data, device):
    cpu, gpu = (
        mv.descend_on(mv.initialise(data, 3, device=where, dtype=torch.float64), steps=25, **rule)
        for where in ("cpu", device)
    )
    assert_same(gpu.weights, cpu.weights, device, 1e-9)
    assert_same(gpu.noise, cpu.noise, device, 1e-9)


def test_the_learners_and_what_is_read_from_them(device):
    def learners(where):
        pair = mv.train(DATA, 2, device=where)
        targets = mv.soft_labels(pair.logits()[1], BRIEF)
        return pair, mv.distill(DATA, targets, device=where), mv.self_distill(pair[0], targets)

    fresh = mv.draw(BRIEF, seed=1)
    for cpu, gpu in zip(learners("cpu"), learners(device), strict=True):
        assert_same(gpu.hidden(fresh), cpu.hidden(fresh), device, 1e-4)
        assert_same(gpu.view_logits(), cpu.view_logits(), device, 1e-4)
        assert torch.equal(gpu.train_accuracy(), cpu.train_accuracy())


@pytest.mark.parametrize("dimension", [None, 30])
def test_the_experiment(dimension, device):
    setting = replace(BRIEF, data_seeds=2, extra_steps=0, dimension=dimension)
    cpu, gpu = (mv.run_experiment(setting, device=where) for where in ("cpu", device))
    two_tests = 2.1 / setting.single_view_tests
    for name, measured in cpu.learners.items():
        for found, expected in zip(gpu.learners[name], measured, strict=True):
            assert found.astype(float) == pytest.approx(expected.astype(float), abs=two_tests)


def test_patches_and_their_network(device):
    cpu, gpu = (mv.patches(DATA, 64, device=where) for where in ("cpu", device))
    for found, expected in zip(gpu, cpu, strict=True):
        assert_same(found, expected, device, 0)
    logits = mv.PatchNetwork(BRIEF, 64).to(device)(gpu.inputs)
    assert_same(logits.detach(), mv.PatchNetwork(BRIEF, 64)(cpu.inputs).detach(), device, 1e-5)


@pytest.mark.parametrize("contrast", CONTRASTS.values(), ids=CONTRASTS)
def test_the_contrasts(contrast, device):
    assert contrast(steps=10, device=device) == pytest.approx(contrast(steps=10), abs=3e-4)


@pytest.mark.parametrize("contrast", CONTRASTS.values(), ids=CONTRASTS)
def test_no_product_of_a_contrast_is_rounded(contrast, standin, monkeypatch):
    rounded = []
    monkeypatch.setattr("tests.standin.rules.rounded_to_tf32", lambda x: rounded.append(x) or x)
    contrast(steps=1, device=standin.name)
    assert not rounded
    square = torch.eye(2, device=standin.name)
    assert (square @ square).is_cuda and rounded


def descent(rule, *, steps, device, data=DATA):
    return mv.descend_on(mv.initialise(data, 2, device=device), steps=steps, **rule)


STEPPED = {name: partial(descent, rule) for name, rule in RULES.items()} | CONTRASTS
STEPPED["finite"] = partial(descent, RULES["distillation"], data=mv.draw(NOISY))


@pytest.mark.parametrize("work", STEPPED.values(), ids=STEPPED)
def test_a_step_never_makes_the_host_wait(work, standin):
    def syncs(steps):
        standin.reset()
        work(steps=steps, device=standin.name)
        return standin.counts["syncs"]

    assert syncs(2) == syncs(4)


def test_a_long_descent_launches_one_graph_a_step(standin):
    descent({}, steps=30, device=standin.name)
    shorter = standin.counts.copy()
    standin.reset()
    descent({}, steps=40, device=standin.name)
    assert standin.counts["captures"] == 1
    assert standin.counts["replays"] == shorter["replays"] + 10
    assert standin.counts["launches"] == shorter["launches"]
    assert standin.counts["syncs"] == shorter["syncs"]


def test_a_graph_that_does_nothing_is_an_error(standin, monkeypatch):
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda graph: None)
    with pytest.raises(DeviceError):
        mv.train(DATA, device=standin.name)


@pytest.mark.parametrize(
    "work",
    [
        partial(mv.run_experiment, BRIEF),
        partial(mv.initialise, DATA),
        partial(mv.train, DATA),
        partial(mv.distill, DATA, TARGETS),
        partial(mv.patches, DATA, 64),
        *CONTRASTS.values(),
    ],
)
def test_a_device_without_float64_is_refused_before_any_work(work, standin):
    standin.has_float64 = False
    with pytest.raises(InputError, match="float64"):
        work(device=standin.name)
    assert standin.counts["launches"] <= 2  # the look at whether the device is there
