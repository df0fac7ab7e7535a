"""In a low dimension the patches, and not the weights, decide a run's memory and time."""

from dataclasses import replace

import pytest
import torch

from collapsetheory import InputError
from collapsetheory import multiview as mv
from collapsetheory.multiview.data._noisy import noisy_patches
from collapsetheory.multiview.experiment._plan import plan_experiment
from collapsetheory.multiview.model import _on_patches
from collapsetheory.multiview.training import _descent
from collapsetheory.multiview.training._finite import checked_input_count
from tests.multiview.settings import NOISY


def test_the_count_of_inputs_is_near_the_true_one():
    patches = len(noisy_patches(mv.draw(NOISY, 2000, mu=0)).rows)
    inputs = NOISY.classes * NOISY.neurons * patches
    assert checked_input_count(NOISY, 2000) == pytest.approx(inputs, rel=0.01)


def test_a_block_holds_few_models_if_they_have_many_inputs(monkeypatch):
    blocks = []
    monkeypatch.setattr(_descent, "_advance", lambda block, *rest: blocks.append(len(block)))
    mv.train(mv.draw(mv.Setting(dimension=64)), 3, device="cpu")
    assert blocks == [1, 1, 1]


def test_too_many_inputs_are_refused():
    setting = mv.Setting(dimension=128, classes=40, power=5, train_samples=1600)
    with pytest.raises(InputError, match="training patches must be at most 100,000,000"):
        mv.run_experiment(setting)


def test_sizes_that_take_hours_are_warned_of(caplog):
    plan_experiment(mv.Setting.preset("paper"), 0, "cpu")
    plan_experiment(mv.Setting.preset("full"), 0, "cpu")
    assert not caplog.text
    plan_experiment(mv.Setting(dimension=64), 0, "cpu")
    assert "may take hours: 29,600 steps" in caplog.text


def test_logits_are_the_same_a_few_patches_at_a_time(monkeypatch):
    monkeypatch.setattr(_on_patches, "_ACTIVATIONS_AT_ONCE", 150)
    data = mv.draw(replace(NOISY, feature_noise=0.1))
    networks = mv.initialise(data, 2, device="cpu", dtype=torch.float64)
    logits = _on_patches.logits_on(noisy_patches(data), networks.vectors(), data.setting)
    torch.testing.assert_close(logits, networks.logits())
