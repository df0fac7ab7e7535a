"""Results and checkpoints: those that version 0.1 wrote, and damaged ones."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from collapsetheory._core.archive import FileFormat
from collapsetheory._core.errors import InputError
from collapsetheory.networks import (
    Schedule,
    accuracy,
    fit,
    load_images,
    load_result,
    outputs,
    preset,
    resnet,
)
from collapsetheory.networks.images import prepare
from collapsetheory.networks.training._checkpoint import Checkpoint
from collapsetheory.plots.networks import plot_experiment

SAVED = Path(__file__).parents[1] / "saved"
CHECKPOINT, RESULT = FileFormat("network checkpoint", 1), FileFormat("network experiment", 1)
# What version 0.1 printed for the run of `resumed`.
LOSSES = [2.69937515, 1.20366454, 0.87438095]
LAST_LAYER = [-1, -0.7142857, -0.1863502, 0.6805851, 0.1428571, 0.4285714, 0.4720645, 0.1765577]


def resumed(folder, key):
    """Return the model, its history and the number of its forward passes."""
    model, passes = nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 2)), []
    with torch.no_grad():
        for weight in model.parameters():
            weight.copy_(torch.linspace(-1, 1, weight.numel()).view_as(weight))
    model.register_forward_hook(lambda *_: passes.append(None))
    data = torch.arange(24.0).view(8, 3) / 16, torch.arange(8) % 2
    schedule = Schedule(steps=6, lr=0.1, batch=4)
    history = fit(model, data, schedule, device="cpu", checkpoints=folder, key=key)
    return model, history, len(passes)


@pytest.mark.parametrize(
    ("name", "key", "passes"),
    [("checkpoints", "saved", 0), ("checkpoints-unfinished", "", 5)],  # 1 to name it, and 4 steps
)
def test_an_earlier_versions_checkpoint_is_found_and_resumed(name, key, passes, tmp_path):
    folder = shutil.copytree(SAVED / name, tmp_path / name)
    model, history, counted = resumed(folder, key)
    assert counted == passes and len(list(folder.iterdir())) == 1
    assert history["step"].tolist() == [2, 4, 6]
    assert history["loss"] == pytest.approx(LOSSES, rel=1e-5)
    assert model[2].weight.flatten().tolist() == pytest.approx(LAST_LAYER, abs=1e-6)


def test_an_earlier_experiments_checkpoint_holds_its_trained_network(digits):
    model = resnet(8, width=1, channels=1)
    velocities = [torch.zeros_like(weight) for weight in model.parameters()]
    state = [*model.state_dict().values(), *velocities]
    progress = Checkpoint(SAVED / "experiment-checkpoint.npz", state).restore(epochs=20)
    assert progress.records[-1] == {"step": 40, "loss": pytest.approx(1.83024)}
    train, _, test = prepare(*load_images("mnist", digits), per_class=10)
    errors = [100 - accuracy(outputs(model, images), labels) for images, labels in (train, test)]
    assert errors == pytest.approx([55, 80.13468])  # the row "residual-8" of its table


def test_an_earlier_versions_result_opens_whole(tmp_path):
    result = load_result(SAVED / "experiment-result.npz")
    assert (result.settings, result.seeds) == (preset("noise", steps=5), (0,))
    stored = RESULT.load(SAVED / "experiment-result.npz")
    np.testing.assert_equal([result.scores, result.curves], [stored["scores"], stored["curves"]])
    assert result.table().splitlines()[-1] == (
        "| dense, noise node | 50         | 25.91     | 14.06           | 19.63            "
        "| 1.84     |"
    )
    drawn = plot_experiment(result).axes[0].lines[0].get_ydata()
    assert drawn == pytest.approx([32.42, 23.22, 16.88, 14.16])
    result.save(tmp_path / "again.npz")
    assert load_result(tmp_path / "again.npz").table() == result.table()


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content.pop("state"),
        lambda content: content.pop("rows"),
        lambda content: content.pop("epochs"),
        lambda content: content.update(epochs=4),
        lambda content: content["rows"][1].pop("loss"),
        lambda content: content["state"].pop(),
        lambda content: content["state"].reverse(),
        lambda content: content["state"].__setitem__(0, content["state"][0][:1]),  # broadcasts
    ],
)
def test_a_checkpoint_with_a_part_missing_is_named(damage, tmp_path):
    (original,) = (SAVED / "checkpoints").iterdir()
    content = CHECKPOINT.load(original)
    damage(content)
    CHECKPOINT.save(tmp_path / original.name, content)
    with pytest.raises(InputError, match=f"{original.name} must .* Delete this checkpoint"):
        resumed(tmp_path, "saved")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content.pop("curves"), "no curves"),
        (lambda content: content["settings"].pop("attack"), "attack"),
        (lambda content: content["settings"].update(steps="many"), "steps must be"),
        (lambda content: content.update(settings=3), "must be a dictionary"),
        (lambda content: content.update(experiment="other"), "experiment must be"),
        (lambda content: content.update(seeds=[0, 1]), "2 seeds"),
        (lambda content: content.update(seeds=None), "whole numbers"),
        (lambda content: content["scores"]["dense, L2"].clear(), "each score"),
        (lambda content: content["curves"]["dense, L2"].update(noise="text"), "each curve"),
    ],
)
def test_a_result_with_a_part_missing_is_named(damage, message, tmp_path):
    content = RESULT.load(SAVED / "experiment-result.npz")
    damage(content)
    RESULT.save(tmp_path / "result.npz", content)
    with pytest.raises(InputError, match=f"result.npz is not a whole result: .*{message}"):
        load_result(tmp_path / "result.npz")


def test_a_flipped_bit_is_an_error_or_changes_nothing(tmp_path):
    original = (SAVED / "experiment-result.npz").read_bytes()
    table, refusals = load_result(SAVED / "experiment-result.npz").table(), 0
    for position in range(0, len(original), 211):
        damaged = bytearray(original)
        damaged[position] ^= 4
        (tmp_path / "result.npz").write_bytes(damaged)
        try:
            assert load_result(tmp_path / "result.npz").table() == table
        except InputError as error:
            assert "result.npz" in str(error)
            refusals += 1
    assert refusals > 20


def test_a_result_without_a_curve_that_its_figure_needs():
    result = load_result(SAVED / "experiment-result.npz")
    del result.curves["dense, L2"]
    with pytest.raises(InputError, match="must hold 'dense, L2'"):
        plot_experiment(result)
