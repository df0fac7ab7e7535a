"""The loop, the measurements and the experiments on a GPU, against the CPU."""

from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from collapsetheory._core.errors import InputError
from collapsetheory.networks import (
    Schedule,
    attach_noise,
    fgsm,
    fit,
    gradient_norms,
    loss_expansion,
    missing_views,
    outputs,
    preset,
    resnet,
    run_experiment,
)
from collapsetheory.networks.training._descent import Descent
from tests.networks.conftest import random_images, write_idx

# Each batch is the whole training set, so its order, which a GPU draws otherwise, does not matter.
TINY = {"steps": 2, "per_class": 2, "batch": 20, "warmup": 0, "lr": 0.01}
EXPERIMENTS = {
    "collapse": {"depth": 8, "width": 3, "head_layers": 2, "head_width": 12, "size": 6},
    "degradation": {"depths": [8], "width": 2, "size": 6},
    "noise": {"width": 8, "rates": [0.1], "decays": [0.1], "dropouts": [0.5], "sigmas": [1]},
    "distillation": {
        "teacher_width": 1,
        "student_width": 1,
        "members": 2,
        "rates": [0.01],
        "size": 6,
        "steps": 1,
    },
}
DRAWS_ON_THE_DEVICE = ("dropout", "noise node", "TeKAP", "Angular-KD", "heavy noise")
TEST_IMAGES = 50


@pytest.fixture
def images(tmp_path):
    """28 × 28 pixels, which pooling to 6, or from the central 24 to 14, does not divide."""
    return write_idx(tmp_path, *random_images(30 + TEST_IMAGES, 28, 28), cut=30)


@pytest.fixture
def batch():
    return torch.randn(12, 8, 6, 6), torch.arange(12) % 10


@pytest.fixture
def model():
    """It is smooth, so that rounding cannot move a unit across a kink."""
    layers = [nn.Conv2d(8, 16, 3), nn.BatchNorm2d(16), nn.Tanh(), nn.Conv2d(16, 16, 3), nn.Tanh()]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(64, 10))


@contextmanager
def products_in_tf32():
    torch.set_float32_matmul_precision("high")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision("highest")


def assert_float32_close(found, expected):
    """TF32 errs by about 3e-4 of the largest entry."""
    found, expected = (torch.as_tensor(x).cpu() for x in (found, expected))
    torch.testing.assert_close(found, expected, rtol=0, atol=6e-5 * expected.abs().max().item())


def test_what_is_measured_is_the_cpus_value(device, model, batch):
    attach_noise(model, "0", 0.0, batch[0])
    noise = torch.randn(12)

    def measured(model, images, labels):
        terms = loss_expansion(model, images, labels, 30 * noise, order=3)
        return outputs(model, images), gradient_norms(model, images, labels), terms[1:]

    expected = measured(model, *batch)
    with products_in_tf32():
        found = measured(model.to(device), *(x.to(device) for x in batch))
    for pair in zip(found, expected, strict=True):
        assert_float32_close(*pair)


def test_fgsm_takes_the_cpus_signs(device):
    layer = nn.Linear(64, 2, bias=False)  # its two rows differ only in bits that TF32 drops
    with torch.no_grad():
        layer.weight[0], layer.weight[1] = 1.0, 1.0 + 2**-13
    inputs, labels = torch.zeros(64, 64), torch.zeros(64, dtype=torch.int64)
    with products_in_tf32():
        attacked = fgsm(layer.to(device), inputs.to(device), labels.to(device), 1.0)
    assert (attacked.cpu() == 1).all()


def test_fit_gives_the_cpus_weights(device, model, batch):
    schedule, on_cpu = Schedule(steps=4, lr=0.1, weight_decay=0.01), deepcopy(model)
    expected = fit(on_cpu, batch, schedule, device="cpu")
    with products_in_tf32():
        found = fit(model, batch, schedule, device=device)
    assert_float32_close(found["loss"], expected["loss"])
    for layer in (0, 3, 6):
        assert_float32_close(model[layer].weight.detach(), on_cpu[layer].weight.detach())


@pytest.mark.parametrize("mixed_precision", [False, True])
def test_the_host_waits_only_for_records(standin, mixed_precision):
    def waits(steps):
        standin.reset()
        model = nn.Sequential(nn.Flatten(), nn.Linear(4, 2))
        schedule = Schedule(steps=steps, shift=1, mixed_precision=mixed_precision)
        fit(model, (torch.randn(4, 1, 2, 2), torch.arange(4) % 2), schedule, device=standin.name)
        return standin.counts["syncs"]

    assert waits(75) == waits(50)


def test_fit_needs_float64_only_for_float64(standin, batch, tmp_path):
    standin.has_float64 = False
    model, schedule = resnet(8, width=2, channels=8), Schedule(steps=1)
    with pytest.raises(InputError, match="float64"):
        fit(model, (batch[0].double(), batch[1]), schedule, device=standin.name)
    assert model.classifier.weight.is_cpu
    expected = fit(deepcopy(model), batch, schedule, device="cpu")
    found = fit(model, batch, schedule, device=standin.name, checkpoints=tmp_path)
    assert found["loss"] == pytest.approx(expected["loss"])
    with pytest.raises(InputError, match="float64"):
        missing_views(device=standin.name)


def assert_gives_the_cpus_result(name, images, device):
    settings = preset(name, **TINY | EXPERIMENTS[name])
    found, expected = (
        run_experiment(settings, images, seeds=[0], device=place) for place in (device, "cpu")
    )
    assert found.scores.keys() == expected.scores.keys()
    for model, row in expected.scores.items():
        for measure, value in row.items():
            if any(word in f"{model} {measure}" for word in DRAWS_ON_THE_DEVICE):
                assert np.isfinite(found.scores[model][measure])
            else:
                one_image = 101 / TEST_IMAGES if measure.endswith("%") else 0
                close = pytest.approx(value, rel=1e-3, abs=one_image, nan_ok=True)
                assert found.scores[model][measure] == close, (model, measure)
    for model, row in expected.curves.items():
        for curve in row.keys() & {"loss", "DUFM loss", "spectrum", "first gradients"}:
            scale = np.abs(row[curve]).max()
            assert found.curves[model][curve] == pytest.approx(row[curve], abs=1e-4 * scale)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_experiment_gives_the_cpus_result(device, name, images):
    assert_gives_the_cpus_result(name, images, device)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_experiment_runs_without_float64_and_never_waits_in_a_step(
    standin, name, images, monkeypatch
):
    run_epoch, waits = Descent.run_epoch, []

    def counted_epoch(descent, epoch):
        before = standin.counts["syncs"]
        yield from run_epoch(descent, epoch)
        waits.append(standin.counts["syncs"] - before)

    monkeypatch.setattr(Descent, "run_epoch", counted_epoch)
    standin.has_float64 = False
    settings = replace(preset(name, **TINY | EXPERIMENTS[name]), steps=1)
    result = run_experiment(settings, images, seeds=[0], device=standin.name)
    assert "nan" not in result.table()
    assert set(waits) == {0}


def test_each_worker_picks_its_own_device(standin, images, monkeypatch):
    settings = preset("noise", **TINY | EXPERIMENTS["noise"])
    release = torch.__version__.partition("+")[0]
    monkeypatch.setattr(torch, "__version__", f"{release}+cpu")

    def on_a_machine_with_a_gpu(function, jobs):
        def choose(device, needs_float64):
            return torch.device(standin.name if device in (None, "cuda:7") else device)

        with monkeypatch.context() as worker:
            worker.setattr(f"{function.__module__}.choose_device", choose)
            worker.setattr(torch, "__version__", f"{release}+cu128")
            return [function(**job) for job in jobs]

    for device, uses_the_gpu in ((None, True), ("cuda:7", True), ("cpu", False)):
        standin.reset()
        run_experiment(settings, images, seeds=[0], device=device, runner=on_a_machine_with_a_gpu)
        assert (standin.counts["launches"] > 0) == uses_the_gpu
    with pytest.raises(InputError, match="device must be"):
        run_experiment(settings, images, device="abacus", runner=on_a_machine_with_a_gpu)
