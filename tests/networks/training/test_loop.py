from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from collapsetheory._core.errors import InputError
from collapsetheory.networks import (
    DivergedError,
    Schedule,
    accuracy,
    classification_loss,
    fit,
    outputs,
    resnet,
)
from collapsetheory.networks.training import _loop

SCHEDULE = Schedule(steps=11, batch=8, lr=0.05, weight_decay=0.01, warmup=3, shift=1)


@pytest.fixture
def data():
    return torch.randn(26, 2, 6, 6), torch.arange(26) % 10


@pytest.fixture
def model():
    return nn.Sequential(nn.Dropout(0.2), resnet(8, width=2, channels=2))


def flat(model):
    return torch.cat([tensor.flatten() for tensor in model.state_dict().values()])


def trained(model, data, schedule=SCHEDULE, **options):
    model = deepcopy(model)
    history = fit(model, data, schedule, device="cpu", **options)
    return flat(model), history


@pytest.mark.parametrize("momentum", [0, 0.9])
def test_steps_are_those_of_torchs_optimiser_and_scheduler(model, data, momentum):
    model, data = model[1].double(), (data[0].double(), data[1])
    schedule = Schedule(steps=5, lr=0.05, momentum=momentum, weight_decay=0.01)
    weights, _ = trained(model, data, schedule)
    optimiser = torch.optim.SGD(model.parameters(), 0.05, momentum, weight_decay=0.01)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 5)
    for _ in range(5):
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(data[0]), data[1]).backward()
        optimiser.step()
        scheduler.step()
    torch.testing.assert_close(weights, flat(model))


def test_the_published_schedule():
    schedule = Schedule(steps=64_000, decay="steps", warmup=400)
    rates = [schedule.rate(step) for step in (0, 399, 31_999, 32_000, 47_999, 48_000)]
    assert rates == pytest.approx([0.1 / 400, 0.1, 0.1, 0.01, 0.01, 0.001])


def test_an_interrupted_run_resumes_to_the_same_bits(model, data, tmp_path, monkeypatch):
    monkeypatch.setattr(_loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    calls = []

    def loss(*arguments):
        calls.append(None)
        if len(calls) == 8:
            raise KeyboardInterrupt
        return classification_loss(*arguments)

    options = {"loss": loss, "checkpoints": tmp_path, "key": "counting"}
    with pytest.raises(KeyboardInterrupt):
        trained(model, data, **options)
    unbroken, history = trained(model, data)
    for _ in range(2):
        resumed, resumed_history = trained(model, data, **options)
        assert len(calls) == 8 + 5  # two epochs of three steps were kept
        assert torch.equal(resumed, unbroken)
        np.testing.assert_equal(resumed_history, history)
    assert history["step"].tolist() == [3, 6, 9, 11]


def test_a_checkpoint_serves_only_its_own_run(model, data, tmp_path):
    schedule = replace(SCHEDULE, steps=1)
    more_dropout, other_start = deepcopy(model), deepcopy(model)
    more_dropout[0].p = 0.5
    nn.init.ones_(other_start[1].classifier.bias)
    runs = [
        (model, data, schedule, {}),
        (more_dropout, data, schedule, {}),
        (other_start, data, schedule, {}),
        (model, (data[0], data[1].flip(0)), schedule, {}),
        (model, data, replace(schedule, lr=0.01), {}),
        (model, data, schedule, {"seed": 1}),
        (model, data, schedule, {"key": "other"}),
    ]
    for *arguments, options in runs:
        trained(*arguments, checkpoints=tmp_path, **options)
    assert len(list(tmp_path.iterdir())) == len(runs)
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="Delete this checkpoint"):
        trained(model, data, schedule, checkpoints=tmp_path)


def test_training_is_silent_and_leaves_the_generator_and_the_mode_alone(model, data, capsys):
    before = torch.get_rng_state()
    fit(model.eval(), data, SCHEDULE, device="cpu")
    assert torch.equal(torch.get_rng_state(), before)
    assert not model.training and model[1].stem[1].num_batches_tracked == SCHEDULE.steps
    assert capsys.readouterr() == ("", "")


def test_bad_runs_are_refused(model, data, tmp_path):
    with pytest.raises(InputError, match=r"lengths \[26, 25\]"):
        trained(model, (data[0], data[1][1:]))
    with pytest.raises(InputError, match="need a key"):
        trained(model, data, loss=lambda *batch: classification_loss(*batch), checkpoints=tmp_path)
    with pytest.raises(DivergedError, match="lower lr"):
        trained(model, data, replace(SCHEDULE, lr=1e30))


@pytest.mark.parametrize("mixed_precision", [False, True])
def test_each_device_and_precision_learns_and_resumes(device, mixed_precision, tmp_path):
    labels = torch.arange(32) % 2
    images = torch.randn(32, 1, 6, 6) + 4.0 * labels[:, None, None, None]
    schedule = Schedule(steps=30, shift=1, mixed_precision=mixed_precision)
    first = resnet(8, "projection", width=16, channels=1, classes=2)  # stored channels-last
    for model in (deepcopy(first), first):
        fit(model, (images, labels), schedule, device=device, checkpoints=tmp_path)
        assert accuracy(outputs(model, images.to(device)), labels.to(device)) > 90


def test_an_edited_forward_does_not_get_the_old_checkpoint(data, tmp_path):
    class Network(nn.Linear):
        def forward(self, images):
            return self.activation(super().forward(images.flatten(1)))

    model = Network(72, 10)
    for model.activation in (torch.relu, torch.tanh, torch.relu):
        assert torch.equal(trained(model, data, checkpoints=tmp_path)[0], trained(model, data)[0])
    assert len(list(tmp_path.iterdir())) == 2


def test_naming_a_checkpoint_leaves_batchnorm_alone(model, data, tmp_path):
    assert torch.equal(trained(model, data, checkpoints=tmp_path)[0], trained(model, data)[0])


def test_arrays_are_refused(model, data):
    with pytest.raises(InputError, match="as_tensor"):
        trained(model, [tensor.numpy() for tensor in data])


def test_accuracy_neither_broadcasts_nor_scores_nan():
    logits, labels = torch.eye(3), torch.arange(3)
    for wrong in (labels[:, None], torch.eye(3), labels[:1]):
        with pytest.raises(InputError, match="class numbers"):
            accuracy(logits, wrong)
    assert np.isnan(accuracy(logits * torch.nan, labels))


def test_mixed_precision_is_torchs_autocast_step_by_step():
    model, data = nn.Linear(4, 3), (torch.randn(1, 4), torch.tensor([2]))
    schedule = Schedule(steps=5, lr=0.2, momentum=0, decay="constant", mixed_precision=True)
    weights, _ = trained(model, data, schedule)
    optimiser = torch.optim.SGD(model.parameters(), 0.2)
    for _ in range(5):
        optimiser.zero_grad()
        with torch.autocast("cpu", torch.bfloat16):
            loss = nn.functional.cross_entropy(model(data[0]), data[1])
        loss.backward()
        optimiser.step()
    torch.testing.assert_close(weights, flat(model))


def test_a_bfloat16_model_resumes(tmp_path):
    model, data = nn.Linear(4, 3).bfloat16(), (torch.randn(6, 4).bfloat16(), torch.arange(6) % 3)
    expected, _ = trained(model, data, Schedule(steps=3))
    for _ in range(2):
        found, _ = trained(model, data, Schedule(steps=3), checkpoints=tmp_path)
        assert torch.equal(found, expected)
