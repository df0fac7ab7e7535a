"""Which samples and classes count, and how many there may be."""

import tracemalloc

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.distance import cdist

from collapsetheory import DUFM, InputError, measure

from .. import definitions
from ..definitions import clusters


@pytest.mark.parametrize("kind", [int, np.int8, float, str, bytes])
@pytest.mark.parametrize("filler", [7.0, np.nan])
def test_samples_labelled_minus_100_are_left_out(kind, filler):
    X, labels = clusters()
    W = np.random.default_rng(0).normal(size=(4, 6))
    padded = np.insert(X, [0, 3, 3], filler, axis=0)
    marked = np.insert(labels, [0, 3, 3], -100).astype(kind)
    for name in ("nc1", "cdnv", "frame_distance", "etf_distance"):
        assert getattr(measure, name)(padded, marked) == approx(
            getattr(definitions, name)(X, labels)
        )
    nc4 = np.mean((X @ W.T).argmax(1) != definitions.nearest(X, labels))
    assert measure.nc4(padded, marked, W) == nc4
    result = measure.collapse(padded, marked, weight=W, problem=DUFM(L=2, K=4))
    assert result.counts.tolist() == np.bincount(labels).tolist()
    assert result["features"].nc4 == nc4
    assert len(measure.classes_of(marked)) == 4


def test_every_sample_is_left_out():
    with pytest.raises(InputError, match="none but -100"):
        measure.nc1([1, 2], [-100, -100])


def test_a_prediction_of_an_absent_class_disagrees():
    X, labels = clusters()
    W = np.random.default_rng(1).normal(size=(9, 6))
    expected = np.mean((X @ W.T).argmax(1) != 2 * definitions.nearest(X, labels) + 1)
    assert measure.nc4(X, 2 * labels + 1, W) == expected
    assert measure.collapse(X, 2 * labels + 1, weight=W)["features"].nc4 == expected
    assert measure.nc4([-2, -1, 1, 2], [0, 0, 1, 1], [[-1], [1], [0]], [0, 0, 1.5]) == 0.5


@pytest.mark.parametrize("shape", [(6, 5), (6, 3, 3)])
def test_token_labels_are_not_taken_for_one_hot(shape):
    labels = np.random.default_rng(0).integers(2, size=shape)
    with pytest.raises(InputError, match=r"labels.reshape\(-1\)") as error:
        measure.nc1(np.ones((*shape, 4)), labels, spatial="pool")
    assert "argmax" not in str(error.value)


def test_twelve_thousand_classes():
    means = np.random.default_rng(0).normal(size=(12_500, 3))
    X = np.concatenate([means + 0.1, means - 0.1])
    assert measure.nc1(X, np.arange(25_000) % 12_500) == approx(0.03 / means.var(axis=0).sum())


def test_memory_is_classes_times_width():
    K = 3000
    X, labels = clusters(K=K, d=5, sizes=[2] * K)
    means = X[np.argsort(labels)].reshape(K, 2, 5).mean(axis=1)
    tracemalloc.start()
    try:
        layer = measure.collapse(X, labels, weight=means)["features"]
        assert tracemalloc.get_traced_memory()[1] < 8 * K**2 / 2
    finally:
        tracemalloc.stop()
    variances = np.bincount(labels, np.sum((X - means[labels]) ** 2, axis=1)) / 2
    gaps = cdist(means, means, "sqeuclidean")
    np.fill_diagonal(gaps, np.inf)
    assert layer.cdnv == approx(np.sum(variances / gaps) / (K * (K - 1)))
    assert layer.nc4 == np.mean((X @ means.T).argmax(1) != cdist(X, means).argmin(1))
    assert layer.frame_distance == approx(definitions.frame_distance(X, labels))
    assert layer.etf_distance == approx(definitions.etf_distance(X, labels))
    assert layer.row_alignment == approx(1)


@pytest.mark.parametrize(("L", "K"), [(100_000, 4), (900, 300)])
def test_a_very_deep_problem_is_refused(L, K):
    with pytest.raises(InputError, match="L, to find the closest solution"):
        measure.closest_solution(np.eye(K), range(K), DUFM(L=L, K=K, weight_decay=1e-9))
