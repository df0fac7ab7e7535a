"""Frozen random features, and Gaussian data."""

from dataclasses import replace

import pytest
import torch

from collapsetheory import InputError
from collapsetheory import multiview as mv
from tests.multiview.settings import SMALL


def test_the_contrasts_learn():
    setting = mv.Setting(classes=4, foreign=1, neurons=1, members=4, train_samples=200)
    frozen = mv.random_feature_errors(replace(setting, init_scale=100), steps=60)
    assert max(frozen["directly"], frozen["ensemble"]) < frozen["single"] < 0.4
    for kind in ("linear", "mixture"):
        errors = mv.gaussian_errors(replace(setting, neurons=4, init_scale=0.1), kind, steps=40)
        assert errors["train"] < errors["single"] < 0.25


@pytest.mark.parametrize("contrast", [mv.gaussian_errors, mv.random_feature_errors])
def test_a_contrast_that_overflows_reports_no_error_rate(contrast):
    with pytest.raises(InputError, match="overflowed"):
        contrast(replace(SMALL, members=2, init_scale=1), steps=20, lr=3e38)


@pytest.mark.parametrize("contrast", [mv.gaussian_errors, mv.random_feature_errors])
def test_a_contrast_trains_where_gradients_are_off(contrast):
    setting = replace(SMALL, members=2, init_scale=1)
    with torch.no_grad():
        errors = contrast(setting, steps=3)
    assert errors == contrast(setting, steps=3)
