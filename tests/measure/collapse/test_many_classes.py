"""The measures by class and by pair, and the tiles, against whole matrices."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.spatial.distance import cdist, pdist

from collapsetheory import measure
from collapsetheory.measure import UndefinedError
from collapsetheory.measure._collapse import classes, classifier
from collapsetheory.measure._collapse.tiles import grams, pairs, whitening
from collapsetheory.measure._collapse.weights import self_duality

from .. import definitions
from ..definitions import clusters, seeds


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def by_definition(X, labels, W, outside):
    """Values, and values by class, from matrices of every pair and every sample and class."""
    M = definitions.means(X, labels)
    K, centred = len(M), M - M.mean(axis=0)
    nearest = cdist(X, M).argmin(axis=1)
    agrees = (X @ W.T).argmax(axis=1) == nearest
    by_class = {
        "class_alignment": np.sum(unit(W[:K]) * unit(centred), axis=1),
        "class_agreement": np.array([agrees[labels == k].mean() for k in range(K)]),
        "outside_cosine": np.abs(unit(M) @ unit(outside.mean(axis=0))),
    }
    values = {name: each.mean() for name, each in by_class.items()}
    by_class["norm_spread"] = norms = np.linalg.norm(centred, axis=1)
    energies = -np.log(pdist(unit(centred)))
    variances = np.bincount(labels, np.sum((X - M[labels]) ** 2, axis=1)) / np.bincount(labels)
    sums = np.add.outer(variances, variances)[np.triu_indices(K, 1)]
    inverse = np.linalg.pinv(centred, rcond=1e-3)
    scores, simplex = W[:K] @ centred.T, np.eye(K) - 1 / K
    return by_class, values | {
        "norm_spread": norms.std() / norms.mean(),
        "angle_spread": pdist(centred, "cosine").std(),
        "uniformity": energies.mean(),
        "uniformity_spread": energies.std(),
        "cdnv": np.mean(sums / (2 * pdist(M, "sqeuclidean"))),
        "nc1_pinv": np.sum(((X - M[labels]) @ inverse) ** 2) / len(X),
        "nc3": np.linalg.norm(unit((W[:K] - W[:K].mean(axis=0)).ravel()) - unit(centred.ravel())),
        "self_duality": np.linalg.norm(unit(scores.ravel()) - unit(simplex.ravel())),
        "nc4": 1 - agrees.mean(),
        "ncc_accuracy": np.mean(nearest == labels),
        "etf_distance": definitions.etf_distance(X, labels),
        "frame_distance": definitions.frame_distance(X, labels),
        "schatten_norm": np.linalg.norm(M, "nuc"),
    }


def case(seed, K, d):
    X, labels = clusters(seed, K, d)
    rng = np.random.default_rng(seed)
    X = X + 2 * rng.normal(size=X.shape)
    M = definitions.means(X, labels)
    return X, labels, np.vstack([M, M[:2] / 2]) + rng.normal(size=(K + 2, d)), X[:3] + 1


@pytest.mark.parametrize(("K", "d"), [(3, 2), (5, 9), (70, 2), (150, 30), (80, 100)])
def test_every_measure_in_small_tiles(monkeypatch, K, d):
    monkeypatch.setattr(pairs, "TILE_SIDE", 16)
    monkeypatch.setattr(pairs, "_HELD_CLASSES", 49)
    monkeypatch.setattr(classes, "CACHED_VALUES", 100)
    for module in (classes, grams, self_duality):
        monkeypatch.setattr(module, "CLASSES_IN_A_PRODUCT", 20)
    monkeypatch.setattr(classifier, "_WIDENED_OUTPUTS", 30)
    monkeypatch.setattr(whitening, "_PANEL_AXES", 8)
    X, labels, W, outside = case(K, K, d)
    layer = measure.collapse(X, labels, weight=W, outside=outside)["features"]
    by_class, values = by_definition(X, labels, W, outside)
    assert {name: layer.values[name] for name in values} == approx(values, rel=1e-9)
    for name, expected in by_class.items():
        assert layer.by_class[name] == approx(expected, rel=1e-9)


@given(seeds, st.integers(2, 6), st.integers(2, 9))
def test_each_function_gives_its_definition(seed, K, d):
    X, labels, W, outside = case(seed, K, d)
    values = by_definition(X, labels, W, outside)[1]
    further = {"class_alignment": [W], "class_agreement": [W], "outside_cosine": [outside]}
    further["self_duality"] = [W]
    for name in ["norm_spread", "angle_spread", "uniformity", "uniformity_spread", *further]:
        found = getattr(measure, name)(X, labels, *further.get(name, []))
        assert found == approx(values[name], abs=1e-9)


def test_a_simplex_across_tiles():
    K = 520
    layer = measure.collapse(np.eye(K) + 5, range(K))["features"]
    spreads = layer.norm_spread, layer.angle_spread, layer.uniformity_spread
    assert spreads == approx((0, 0, 0), abs=1e-13)
    assert layer.uniformity == approx(-np.log(2 * K / (K - 1)) / 2, rel=1e-13)


@given(seeds, st.sampled_from([1e-20, 1.0, 1e6, 1e30]))
def test_nearest_means_that_float32_cannot_tell_apart(seed, scale):
    rng = np.random.default_rng(seed)
    M = np.repeat(rng.normal(size=(50, 12)), 3, axis=0) + 1e-4 * rng.normal(size=(150, 12))
    labels = rng.permutation(600) % 150
    X = M[labels] + 3e-4 * rng.normal(size=(600, 12))
    hits = cdist(X, definitions.means(X, labels)).argmin(axis=1) == labels
    assert 0.5 < hits.mean() < 1
    assert measure.ncc_accuracy(scale * X, labels) == hits.mean()


@pytest.mark.parametrize("K", [4, 200])
def test_of_equal_means_the_first_is_nearest(K):
    X = np.tile(np.random.default_rng(0).normal(size=(K // 2, 37)), (2, 1))
    layer = measure.collapse(X, range(K))["features"]
    assert layer.by_class["ncc_accuracy"].tolist() == [1] * (K // 2) + [0] * (K // 2)


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2"])
def test_means_without_a_direction_of_their_own(dtype):
    u, v = np.random.default_rng(0).normal(size=(2, 30))
    with pytest.raises(UndefinedError, match="classes 0 and 1 have the same direction"):
        measure.uniformity(np.array([u, 3 * u, v, -4 * u - v]).astype(dtype), range(4))
    layer = measure.collapse(np.array([u, (u + v) / 2, v]).astype(dtype), range(3))["features"]
    assert "class 1 is the global mean" in layer.undefined["angle_spread"]
    assert layer.cdnv == 0 and layer.norm_spread == approx(0.5**0.5, rel=1e-2)


def test_zero_rows_and_zero_means_have_no_cosine():
    with pytest.raises(UndefinedError, match="row of zeros for class 1"):
        measure.class_alignment([[1, 0], [0, 1]], [0, 1], [[1, 0], [0, 0]])
    with pytest.raises(UndefinedError, match="a mean is zero in outside"):
        measure.outside_cosine([1, 2], [0, 1], [0.1, 0.2, -0.3])
    with pytest.raises(UndefinedError, match="a mean is zero in X"):
        measure.outside_cosine([0, 2], [0, 1], [1])


@pytest.mark.parametrize("K", [3, 9])
def test_a_classifier_that_cannot_see_the_means_has_no_self_duality(K):
    lengths = np.arange(1.0, K + 1)[:, None]
    with pytest.raises(UndefinedError, match="every class mean the same scores"):
        measure.self_duality(lengths * [0.3, 0.1], range(K), lengths * [-0.1, 0.3])


def test_no_matrix_of_all_pairs_is_held():
    K = 4000
    X = np.random.default_rng(0).normal(size=(K, 8))
    tracemalloc.start()
    try:
        result = measure.collapse(X, range(K), weight=X, outside=X + 1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert not result.undefined and result["features"].ncc_accuracy == 1
    assert peak < K * K * 4
    assert max(len(image.get_array()) for axes in result.plot().axes for image in axes.images) == 8
