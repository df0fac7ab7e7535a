"""Settings, samples, explicit patches and test error."""

from dataclasses import fields, replace

import numpy as np
import pytest
import torch

from collapsetheory import multiview as mv
from collapsetheory._core.errors import InputError
from tests.multiview.settings import SMALL


def test_samples_follow_the_definition():
    samples = mv.draw(SMALL, 20_000, seed=3)
    x, single = samples.strengths.numpy().round(12), samples.single_view.numpy()
    is_own = np.arange(10) // 2 == samples.labels.numpy()[:, None]
    own, foreign = x[is_own].reshape(-1, 2), x[~is_own].reshape(-1, 8)
    assert single.sum() == 4000
    assert samples.labels.bincount().tolist() == [4000] * 5
    assert set(own[~single].ravel()) == set(own[single].max(1)) == set(SMALL.view_strengths)
    assert set(own[single].min(1)) == set(SMALL.faded_strengths)
    assert set(foreign[~single].ravel()) == {0, *SMALL.foreign_strengths}
    assert set(foreign[single].ravel()) == {0, *SMALL.faint_strengths}
    assert own[single].argmin(1).mean() == pytest.approx(0.5, abs=0.03)
    assert (foreign > 0).mean(0) == pytest.approx(np.full(8, 0.3), abs=0.015)


def test_draws_repeat_and_seeds_differ():
    assert torch.equal(mv.draw(SMALL).levels, mv.draw(SMALL).levels)
    assert not torch.equal(mv.draw(SMALL).levels, mv.draw(SMALL, seed=1).levels)


def test_patches_hold_the_features_and_the_noise():
    samples = mv.draw(SMALL)
    x = mv.patches(samples, 16, dtype=torch.float64)
    along = x.inputs @ x.features.T
    torch.testing.assert_close(x.features @ x.features.T, torch.eye(10).double())
    torch.testing.assert_close(along.sum(1), samples.strengths)
    torch.testing.assert_close((x.inputs - along @ x.features).sum(1), x.noise)
    assert x.noise.norm(dim=1).numpy() == pytest.approx(SMALL.noise_norm)
    assert torch.equal((along > 1e-9).sum(1) == 3, samples.strengths > 0.9)
    other = mv.patches(mv.draw(SMALL, seed=1), 16, dtype=torch.float64)
    assert torch.equal(other.features, x.features)
    assert not torch.allclose(other.noise, x.noise)


def test_only_the_training_set_meets_its_memorised_noise():
    setting = replace(SMALL, noise_norm=3, init_scale=0.3, lr=5, steps=100)
    network = mv.train(mv.draw(setting))
    assert torch.equal(network.logits(mv.draw(setting)), network.logits())
    assert network.train_accuracy() == 1
    for other in (mv.draw(setting, seed=1), mv.draw(replace(setting, foreign=1))):
        assert (network.logits(other)[0].argmax(1) == other.labels).double().mean() < 0.8
    torch.testing.assert_close(network.hidden(network.data[0]).sum(-1), network.logits())


@pytest.mark.parametrize("noise_norm", [0.05, 0.6])
def test_evaluation_agrees_with_explicit_logits(noise_norm):
    """Noise turns few answers at the first norm, and many at the second."""
    setting = replace(SMALL, init_scale=0.5, noise_norm=noise_norm, lr=10)
    networks = mv.descend_on(mv.initialise(mv.draw(setting), 3), steps=8)
    groups = [[0], [2], [0, 1, 2]]
    errors = mv.evaluate(networks, groups, single_view_tests=21_000, multi_view_tests=21_000)
    for mu, measured in zip((1, 0), errors, strict=True):
        samples = mv.draw(setting, 21_000, mu=mu)
        logits = networks.logits(samples).cpu()
        wrong = [(logits[g].sum(0).argmax(1) != samples.labels).double().mean() for g in groups]
        assert measured == pytest.approx(np.array(wrong), abs=0.015)
        assert measured.max() > 0.03


@pytest.mark.parametrize("name", [field.name for field in fields(mv.Setting)])
@pytest.mark.parametrize("value", [-1, float("nan"), "3", None, ()])
def test_every_parameter_is_checked(name, value):
    with pytest.raises(InputError, match=name):
        mv.Setting(**{name: value})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mv.Setting.preset("huge"), "'quick', 'full'"),
        (lambda: mv.Setting.preset("quick", sigma=1), "init_scale"),
        (lambda: mv.draw(SMALL, 10**9), "in parts"),
        (lambda: mv.draw(SMALL, seed=-1), "seed"),
        (lambda: mv.patches(mv.draw(SMALL), 10), "at least 11"),
        (lambda: mv.patches(mv.draw(SMALL), 59, orthogonal_noise=True), "at least 60"),
        (lambda: mv.patches(mv.draw(SMALL), 10**8), "fewer samples"),
        (lambda: mv.train(SMALL), "from draw"),
        (lambda: mv.train(mv.draw(SMALL), 10**7), "fewer models"),
        (lambda: mv.train([mv.draw(SMALL), mv.draw(SMALL, 7)]), "one size"),
        (lambda: mv.initialise(mv.draw(SMALL)).logits(mv.draw(mv.Setting())), "networks.setting"),
        (lambda: mv.evaluate(mv.initialise(mv.draw(SMALL)), [[0, 1]]), "from 0 to 0"),
        (lambda: mv.evaluate(mv.initialise(mv.draw(SMALL)), [[]]), "a model or more"),
        (lambda: mv.run_experiment(replace(SMALL, members=3)), "at most 6 pairs"),
        (lambda: mv.implied_rate([True, False], SMALL), "shape"),
        (lambda: mv.gaussian_errors(SMALL, "uniform"), "kind"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
