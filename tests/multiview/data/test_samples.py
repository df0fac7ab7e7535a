"""Samples and explicit patches, against the distribution's definition."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from collapsetheory import multiview as mv
from tests.multiview.settings import NOISY, SMALL


def rounded(strengths):
    return set(np.round(strengths, 12))


def test_samples_follow_the_definition():
    samples = mv.draw(SMALL, 20_000, seed=3)
    x, single = samples.strengths.numpy().round(12), samples.single_view.numpy()
    is_own = np.arange(10) // 2 == samples.labels.numpy()[:, None]
    own, foreign = x[is_own].reshape(-1, 2), x[~is_own].reshape(-1, 8)
    assert single.sum() == 4000
    assert samples.labels.bincount().tolist() == [4000] * 5
    assert set(own[~single].ravel()) == set(own[single].max(1)) == set(SMALL.view_strengths)
    assert set(own[single].min(1)) == rounded(SMALL.faded_strengths)
    assert set(foreign[~single].ravel()) == rounded([0, *SMALL.foreign_strengths])
    assert set(foreign[single].ravel()) == rounded([0, *SMALL.faint_strengths])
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


def test_a_single_view_sample_keeps_one_of_many_views():
    samples = mv.draw(replace(SMALL, views=4), 8000, mu=0.5)
    own = samples.strengths.view(8000, 5, 4)[torch.arange(8000), samples.labels].numpy()
    is_strong, single = own >= 1, samples.single_view.numpy()
    assert is_strong[~single].all()
    assert (is_strong[single].sum(1) == 1).all()
    assert is_strong[single].mean(0) == pytest.approx(np.full(4, 0.25), abs=0.025)


def test_finite_patches_have_gaussian_noise_on_every_patch():
    setting = replace(NOISY, dimension=400)
    samples = mv.draw(setting, 2000)
    x = mv.patches(samples, dtype=torch.float64)
    assert torch.equal(x.features, torch.eye(8, 400).double())
    is_used = x.inputs.abs().sum(-1) > 0
    is_pure = (x.inputs == x.noise[:, None]).all(-1)
    assert (is_pure.sum(1) == 1).all()
    patches_of_features = torch.where(samples.strengths > 0.9, 3, samples.strengths > 0)
    assert torch.equal(is_used.sum(1), patches_of_features.sum(1) + 1)

    on_features = x.inputs[is_used & ~is_pure][:, 8:] * 20 / setting.patch_noise_norm
    for standard in (on_features, x.noise * 20 / setting.noise_norm):
        moments = [standard.pow(order).mean().item() for order in (1, 2, 4)]
        assert moments == pytest.approx([0, 1, 3], abs=0.03)
    error = x.inputs.sum(1)[:, :8] - samples.strengths
    assert 0.03 < error.std() < 0.08  # about ten patches of 0.015, and one of 0.045


def test_feature_noise_is_uniform_along_each_feature():
    plain, noisy = (
        mv.patches(mv.draw(replace(NOISY, feature_noise=size), 500)).inputs for size in (0, 0.1)
    )
    added = (noisy - plain)[plain.abs().sum(-1) > 0]
    assert not added[:, 8:].any()
    quantiles = added[:, :8].quantile(torch.linspace(0, 1, 5))
    assert quantiles.tolist() == pytest.approx([0, 0.025, 0.05, 0.075, 0.1], abs=0.002)
