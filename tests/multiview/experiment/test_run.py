"""The four learners at a small size."""

from dataclasses import replace

import numpy as np
import pytest

from collapsetheory import multiview as mv
from collapsetheory.multiview.experiment import _cohort
from collapsetheory.multiview.training import _descent
from tests.multiview.settings import LEARNERS, TINY


def test_the_four_effects():
    setting = mv.Setting(classes=10, train_samples=200)
    setting = replace(setting, members=10, students=1, pairs=20, multi_view_tests=10_000)
    result = mv.run_experiment(replace(setting, single_view_tests=4000))
    views = {name: measured.learned_views[0] for name, measured in result.learners.items()}
    unions = np.array([views["single"][list(pair)].any(0) for pair in result.pairs])
    assert np.mean(views["single"].sum(-1) == 1) > 0.9
    assert np.mean(views["self_distilled"] == unions) > 0.95
    assert views["distilled"].all()
    summary = result.summary()
    for figures in (summary[name] for name in LEARNERS):
        implied = figures["predicted"]["from_learned_views"]
        assert figures["error_over_mu"] == pytest.approx(implied, abs=0.03)
    assert set(summary["problems"]) <= {"wide_interval"}  # there are few models
    scales = sorted(result.by_init_scale)
    assert result.by_init_scale[scales[0]].mean() > result.by_init_scale[scales[-1]].mean() + 0.05


def test_seeds_together_equal_seeds_alone(monkeypatch):
    setting = mv.Setting(**TINY, init_scale=2.0, lr=30, push_lr=30)
    together = mv.run_experiment(replace(setting, data_seeds=3), seed=4, device="cpu")
    monkeypatch.setattr(_descent, "CPU_BLOCK", 1)
    alone = mv.run_experiment(setting, seed=6, device="cpu")
    for name in LEARNERS:
        for ours, theirs in zip(together.learners[name], alone.learners[name], strict=True):
            np.testing.assert_array_equal(ours[2], theirs[0])
    assert len(set(together.pairs)) == 4
    assert all(learner != teacher for learner, teacher in together.pairs)


def test_pairs_a_few_at_a_time_equal_pairs_at_once(monkeypatch):
    setting = mv.Setting(**TINY, init_scale=2.0, lr=30, push_lr=30, noise_norm=0, data_seeds=2)
    at_once = mv.run_experiment(setting, device="cpu").learners["self_distilled"]
    monkeypatch.setattr(_cohort, "_PAIR_WEIGHTS_AT_ONCE", 1)
    apart = mv.run_experiment(setting, device="cpu").learners["self_distilled"]
    assert len(np.unique(at_once.single_view_error)) > 2
    for ours, theirs in zip(at_once, apart, strict=True):
        np.testing.assert_array_equal(ours, theirs)
