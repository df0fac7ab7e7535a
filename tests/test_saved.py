"""Files that a release wrote must open in every later one. Never write these again."""

from pathlib import Path

import pytest

import collapsetheory as ct

SAVED = Path(__file__).parent / "saved"


def test_a_certificate_of_version_1():
    assert ct.verify(SAVED / "certificate-v1.json").beats_dnc


def test_training_runs_of_version_1():
    pytest.importorskip("torch")
    runs = ct.Runs.load(SAVED / "runs-v1.npz")
    assert runs.problem(1).objective(runs.weights(1)) == pytest.approx(runs.losses[1], rel=1e-12)
    assert runs.history.loss.shape == (2, 3)
