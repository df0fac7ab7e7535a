"""Samples and explicit patches, against the distribution's definition."""

import numpy as np
import pytest
import torch

from collapsetheory import multiview as mv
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
