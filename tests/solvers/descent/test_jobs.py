"""Threads, interruptions and checkpoints."""

import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
import torch

import collapsetheory as ct
from collapsetheory._core.files import reserved
from collapsetheory.solvers.descent import _group
from collapsetheory.solvers.engine import groups
from tests.oracles import close
from tests.solvers.common import DOUBLE, SMALL, assert_same, interrupted

SAVED = Path(__file__).parents[2] / "saved"
METHODS = {"adam": {"optimiser": "adam", "lr": 0.01}, "automatic": {}}


@pytest.mark.parametrize("options", METHODS.values(), ids=METHODS)
def test_threads_and_groups_change_nothing(options, monkeypatch):
    whole = ct.train(SMALL, 8, 5, 3000, device="cpu", **options)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    monkeypatch.setattr(groups, "_GROUP_WORK", 1)
    split = ct.train(SMALL, 8, 5, 3000, device="cpu", **options)
    assert split.losses == close(whole.losses, 1e-6)
    assert (split.collapsed_at == whole.collapsed_at).all() and split.collapsed_at.max() > 0


@pytest.mark.parametrize("options", METHODS.values(), ids=METHODS)
@pytest.mark.parametrize("stretches", [1, 9])
def test_an_interrupted_job_resumes_to_the_same_result(stretches, options, tmp_path):
    def job(**more):
        return ct.train(SMALL, 8, 3, 2400, records=9, device="cpu", **options, **DOUBLE, **more)

    path = tmp_path / "runs.npz"
    with interrupted(after=stretches):
        job(checkpoint=path)
    saved = ct.Runs.load(path)
    assert "unfinished" in saved.status and saved.steps.max() > 0
    resumed, straight, loaded = job(checkpoint=path), job(), ct.Runs.load(path)
    for runs in (resumed, loaded):
        assert runs.plan == straight.plan and (runs.status == straight.status).all()
        assert_same(runs.weights(2), straight.weights(2), 1e-6)
        np.testing.assert_allclose(runs.history.loss, straight.history.loss, rtol=1e-6)
    with pytest.raises(ct.InputError, match="other seeds"):
        job(checkpoint=path, seed=1)


def test_a_job_that_dies_leaves_its_last_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(_group, "SECONDS_BETWEEN_REPORTS", 0)
    saved_steps, save = [], ct.Runs.save

    def dying(runs, path):
        if len(saved_steps) == 3:
            raise MemoryError
        saved_steps.append(runs.steps[0])
        save(runs, path)

    monkeypatch.setattr(ct.Runs, "save", dying)
    with pytest.raises(MemoryError):
        ct.train(SMALL, lr=0.1, records=2, checkpoint=tmp_path / "runs.npz")
    assert ct.Runs.load(tmp_path / "runs.npz").steps[0] == saved_steps[-1] == 600


def test_the_unfinished_job_of_version_1_resumes(tmp_path):
    path = shutil.copy(SAVED / "runs-unfinished.npz", tmp_path)
    before = ct.Runs.load(path)
    assert (before.status == "unfinished").all()
    job = {"p": ct.DUFM(3, 4, 1, 0.01), "width": 12, "runs": 2, "steps": 30000, "lr": 0.2}
    resumed, straight = ct.train(**job, records=6, checkpoint=path), ct.train(**job, records=6)
    assert (resumed.steps == 30000).all() and resumed.losses == close(straight.losses, 1e-3)
    assert (resumed.history.fit[:, 0] == before.history.fit[:, 0]).all()


def test_a_job_of_version_1_with_no_rate_is_found_by_the_same_call(tmp_path):
    path = shutil.copy(SAVED / "runs-shortcut.npz", tmp_path)
    runs = ct.train(ct.DUFM(3, 4, 8, 0.01), 12, 2, 6000, records=6, checkpoint=path)
    assert (runs.losses == ct.Runs.load(SAVED / "runs-shortcut.npz").losses).all()


def test_two_jobs_cannot_share_a_checkpoint(tmp_path):
    with reserved(tmp_path / "runs.npz"), pytest.raises(ct.InputError, match="another job"):
        ct.train(SMALL, steps=1, checkpoint=tmp_path / "runs.npz")
    assert ct.train(SMALL, steps=1, checkpoint=tmp_path / "runs.npz").steps[0] == 1


def test_no_thread_outlives_a_job():
    ct.train(SMALL, steps=1)
    before = threading.active_count()
    with interrupted(after=2):
        ct.train(SMALL, runs=4, lr=0.1)
    assert threading.active_count() == before


def test_runs_at_a_fixed_rate_are_not_passed_off_as_automatic_ones(tmp_path):
    ct.train(SMALL, steps=10, lr=0.5, checkpoint=tmp_path / "runs.npz")
    with pytest.raises(ct.InputError, match="other rates"):
        ct.train(SMALL, steps=10, checkpoint=tmp_path / "runs.npz")
