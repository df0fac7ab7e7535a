"""Test errors and their intervals."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from collapsetheory import multiview as mv
from tests.multiview.settings import SMALL


@pytest.mark.parametrize("dimension", [None, 24])
@pytest.mark.parametrize("noise_norm", [0.05, 0.6])
def test_evaluation_agrees_with_explicit_logits(noise_norm, dimension):
    """Noise turns few answers at the first norm, and many at the second."""
    setting = replace(SMALL, init_scale=0.5, noise_norm=noise_norm, lr=10, foreign_strengths=[0.4])
    if dimension:
        setting = replace(setting, dimension=dimension, patch_noise_norm=noise_norm / 3)
        setting = replace(setting, feature_noise=noise_norm / 10)
    networks = mv.descend_on(mv.initialise(mv.draw(setting), 3), steps=8)
    groups = [[0], [2], [0, 1, 2]]
    errors = mv.evaluate(networks, groups, single_view_tests=21_000, multi_view_tests=21_000)
    for mu, measured in zip((1, 0), errors, strict=True):
        samples = mv.draw(setting, 21_000, mu=mu)
        logits = networks.logits(samples).cpu()
        wrong = [(logits[g].sum(0).argmax(1) != samples.labels).double().mean() for g in groups]
        assert measured == pytest.approx(np.array(wrong), abs=0.015)
        assert measured.max() > 0.03


def test_intervals_agree_with_scipy():
    exact = stats.binomtest(30, 1000).proportion_ci()
    assert mv.rate_interval(np.array([[0.03]]), 1000) == pytest.approx(list(exact))
    errors = np.random.default_rng(0).uniform(0.3, 0.6, (6, 4))
    for rows, units in ((errors, errors.mean(1)), (errors[:1], errors[0])):
        student = stats.ttest_1samp(units, 0).confidence_interval()
        assert mv.rate_interval(rows, 10**6) == pytest.approx(list(student))
    assert mv.rate_interval(np.ones((1, 1)), 10)[1] == 1
