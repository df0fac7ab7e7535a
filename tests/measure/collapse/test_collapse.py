from itertools import combinations, permutations

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from collapsetheory import InputError, measure
from collapsetheory._core import ranks
from collapsetheory._core.rounding import DOUBLE
from collapsetheory.measure import UndefinedError, geometry
from collapsetheory.measure._collapse.classes import ClassStatistics
from collapsetheory.measure._collapse.layer import MeasuredLayer
from collapsetheory.measure._collapse.sums import FirstPass
from collapsetheory.measure._collapse.survey import LayerSurvey

from .. import definitions
from ..definitions import clusters, rotation, seeds

problems = (seeds, st.integers(2, 6), st.integers(1, 9))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("nc1", {}),
        ("nc1", {"pseudo_inverse": True}),
        ("cdnv", {}),
        ("etf_distance", {}),
        ("frame_distance", {}),
    ],
)
@given(*problems, st.floats(-100, 100), st.integers(-30, 30))
def test_definition_and_invariances(name, options, seed, K, d, offset, power):
    X, labels = clusters(seed, K, d)
    moved = (X @ rotation(seed, d) + offset * (name != "frame_distance")) * 10.0**power
    value = getattr(measure, name)(moved[::-1], 7 - 3 * labels[::-1], **options)
    expected = getattr(definitions, name)(X, labels, **options)
    assert value == approx(expected, rel=1e-8, abs=1e-7 * ("distance" in name))
    assert type(value) is float


@given(*problems)
def test_spectral_measures(seed, K, d):
    X, labels = clusters(seed, K, d)
    s = np.linalg.svd(definitions.means(X, labels), compute_uv=False)
    turned = 3 * X @ rotation(seed, d)
    layer = measure.collapse(turned, labels, p=0.5)["features"]
    assert layer.schatten_norm == approx(3 * np.sqrt(s[: layer.rank]).sum() ** 2)
    assert layer.rank == np.sum(s > 1e-3 * s[0])
    assert layer.effective_rank == approx(np.prod((s / s.sum()) ** -(s / s.sum())))
    assert measure.effective_rank(layer.means.T) == approx(layer.effective_rank)
    assert measure.condition_number(turned, labels) == approx(
        s[0] / s[-1] if layer.rank == K else np.inf
    )


@given(*problems)
def test_classifier_measures(seed, K, d):
    X, labels = clusters(seed, K, d)
    rng, M, R = np.random.default_rng(seed), definitions.means(X, labels), rotation(seed, d)
    W, b = M + rng.normal(size=M.shape), rng.normal(size=K)
    U, V = (definitions.centred(Z).ravel() for Z in (W, M))
    nc3 = np.linalg.norm(U / np.linalg.norm(U) - V / np.linalg.norm(V))
    nearest = definitions.nearest(X, labels)
    nc4 = np.mean((X @ W.T + b).argmax(1) != nearest)
    assert measure.nc3(X @ R + 4, labels, 5 * W @ R) == approx(nc3, abs=1e-10)
    assert measure.nc4(X @ R, labels, W @ R, b) == nc4
    assert measure.nc4(X, labels, M, -np.sum(M**2, axis=1) / 2) == 0
    layer = measure.collapse(X, labels, weight=W, bias=b)["features"]
    assert (layer.nc3, layer.nc4) == approx((nc3, nc4), abs=1e-10)
    assert layer.ncc_accuracy == np.mean(nearest == labels)
    cosines = [max(w @ m / np.linalg.norm(w) / np.linalg.norm(m) for m in M) for w in W]
    assert layer.row_alignment == approx(np.average(cosines, weights=np.sum(W**2, axis=1)))


def test_labels_choose_rows_of_a_larger_classifier():
    X, labels = clusters()
    W = np.random.default_rng(0).normal(size=(9, 6))
    assert measure.nc3(X, 2 * labels + 1, W) == measure.nc3(X, labels, W[1::2])


def test_flattened_maps_keep_the_order_that_a_classifier_expects():
    X, labels = clusters(d=24)
    flat = measure.class_means(X.reshape(-1, 2, 3, 4), labels, spatial="flatten")
    assert flat == approx(definitions.means(X, labels))


@pytest.mark.parametrize("names", [[0, 5, 900, -2], [0.0, 1.0, 3.0, 2.0], list("dbca")])
@pytest.mark.parametrize("container", [np.array, list, lambda x: np.array(x, dtype=object)])
def test_classes_are_the_labels_present(names, container):
    X, labels = clusters(sizes=[2, 50, 3, 9])
    result = measure.collapse(X, container([names[k] for k in labels]))
    assert result.classes.tolist() == sorted(names)
    assert result.counts.tolist() == [[2, 50, 3, 9][k] for k in np.argsort(names)]
    assert result["features"].nc1 == approx(definitions.nc1(X, labels))


def test_the_global_mean_weights_classes_equally():
    assert measure.nc1([-3, -1, -3, -1, -3, -1, 1, 3], [0] * 6 + [1] * 2) == 0.25


@pytest.mark.parametrize("gap", [1e-2, 1e-5])
def test_nearly_equal_means_in_float32(gap):
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(10), 20)
    M, noise = rng.normal(size=(10, 512)), rng.normal(size=(200, 512)) / 10
    M[1] = M[0] + gap * rng.normal(size=512)
    X = np.float32(M[labels] + noise - definitions.means(noise, labels)[labels])
    M = definitions.means(X, labels)
    D, within = definitions.centred(M), X - M[labels]
    with mpmath.workdps(50):  # tr(Σ_W Σ_B⁺)/K is the mean of ‖(x − μ_c) D⁺‖²
        D = (mpmath.eye(10) - mpmath.ones(10) / 10) * mpmath.matrix(D.tolist())
        inverse = np.array((D.T * (D * D.T + mpmath.ones(10)) ** -1).tolist(), dtype=float)
    expected = np.sum((within @ inverse) ** 2) / 200
    layer = measure.collapse(X, labels, tolerance=gap / 100)["features"]
    assert layer.nc1_pinv == approx(expected, rel=1e-8)
    assert measure.nc1(X, labels, pseudo_inverse=True) == approx(definitions.nc1(X, labels, True))
    assert measure.nc1(X, labels) == approx(definitions.nc1(X, labels), rel=1e-12)
    assert measure.cdnv(X, labels) == approx(definitions.cdnv(np.float64(X), labels), rel=1e-8)


def test_tight_classes_far_from_the_origin():
    X, labels = clusters()
    M = definitions.means(X, labels)[labels]
    X = 1000 + M + 1e-6 * (X - M)
    assert measure.nc1(X, labels) == approx(definitions.nc1(X - 1000, labels), rel=1e-9, abs=0)


@given(seeds, st.integers(1, 40))
def test_batches_change_nothing(seed, size):
    X, labels = clusters(seed)
    sums = FirstPass("X", DOUBLE, scatter=True)
    for start in range(0, len(X), size):
        sums.add(X[start : start + size] + 1000, labels[start : start + size])
    layer = MeasuredLayer(ClassStatistics(sums))
    found = LayerSurvey(layer, measure.COLLAPSE_MEASURES.values()).result()
    assert found.ncc_accuracy is None  # there was no second pass
    assert found.nc1 == approx(definitions.nc1(X, labels), rel=1e-10)
    assert found.nc1_pinv == approx(definitions.nc1(X, labels, True), rel=1e-9)


def test_effective_rank_is_of_singular_values_not_their_squares():
    assert measure.effective_rank(np.diag([2, 1])) == approx(3 / 2 ** (2 / 3))
    with pytest.raises(UndefinedError, match="X is zero"):
        measure.effective_rank(np.zeros((3, 3)))


@pytest.mark.parametrize("level", [0.0, 0.1])
def test_a_constant_layer_is_named(level):
    X, labels = clusters()
    flat = np.full_like(X, level)
    with pytest.raises(UndefinedError, match="same mean in X"):
        measure.nc1(flat, labels)
    result = measure.collapse({"live": X, "dead": flat}, labels, weight=X[:4])
    assert not result["live"].undefined
    assert result["dead"].nc1 is result["dead"].nc4 is None
    assert {"nc1", "nc1_pinv", "cdnv", "nc3", "nc4"} <= set(result["dead"].undefined)
    assert "undefined" in result.table() and "nan" not in result.table()
    assert all("'dead'" in reason for reason in result.undefined)


def test_cdnv_names_coinciding_classes():
    with pytest.raises(UndefinedError, match="classes 'a' and 'c' have the same mean"):
        measure.cdnv([0, 2, 5, 1], list("aabc"))


def test_spectral_measures_are_batched():
    s = np.array([[[2.0, 1.0], [1.0, 0.0], [0.0, 0.0]]])
    assert ranks.rank_of(s).tolist() == [[2, 1, 0]]
    assert ranks.effective_rank_of(s)[0] == approx([3 / 2 ** (2 / 3), 1, np.nan], nan_ok=True)
    assert ranks.condition_number_of(s).tolist() == [[2, np.inf, np.inf]]
    W = np.array([np.eye(2), np.ones((2, 2)), np.zeros((2, 2))])
    assert geometry.row_alignment(W, np.eye(2)) == approx([1, 0.5**0.5, np.nan], nan_ok=True)


def distance(G, R, order):
    return np.linalg.norm(G[np.ix_(order, order)] / np.linalg.norm(G) - R / np.linalg.norm(R))


@given(seeds)
def test_gram_distance_against_every_relabelling(seed):
    G, R = (M @ M.T for M in np.random.default_rng(seed).normal(size=(2, 5, 3)))
    found, order = geometry.gram_distance(G, R)
    assert found == approx(min(distance(G, R, p) for p in permutations(range(5))))
    assert found == approx(distance(G, R, order))


@pytest.mark.parametrize("r", [4, 5, 8, 10])
@pytest.mark.parametrize("kneser", [False, True])
def test_gram_distance_relabels_noisy_strongly_regular_graphs(r, kneser):
    rng = np.random.default_rng(r)
    M = np.array([[v in edge for edge in combinations(range(r), 2)] for v in range(r)], float)
    M = np.maximum(1 - M.T @ M, 0) if kneser else M
    noisy, order = M + 0.1 * rng.normal(size=M.shape), rng.permutation(M.shape[1])
    G, R = noisy.T @ noisy, M.T @ M
    found = geometry.gram_distance(G[np.ix_(order, order)], R)[0]
    assert found <= distance(G, R, range(len(G))) + 1e-12


@pytest.mark.parametrize("kind", [str, bytes, float])
def test_labels_in_digits_are_row_numbers(kind):
    labels, W = np.arange(24) % 12, np.eye(12)
    assert measure.nc3(W[labels], labels.astype(kind), W) == approx(0)
    assert measure.nc4(W[labels], labels.astype(kind), W, np.arange(12) / 100) == 0


@pytest.mark.parametrize("labels", [["a", "b", "c"], [1, 2, 3], [-1, 0, 1], ["0", "1", "01"]])
@pytest.mark.parametrize("call", [measure.nc3, measure.nc4, measure.collapse])
def test_a_classifier_needs_row_numbers(call, labels):
    with pytest.raises(InputError, match="row number, from 0 to 2"):
        call(np.eye(3), labels, weight=np.eye(3))


@pytest.mark.parametrize(
    "container",
    [
        list,
        np.array,
        lambda x: np.array(x, dtype=object),
        lambda x: np.array(x, dtype=np.dtypes.StringDType(na_object=np.nan)),
    ],
)
def test_nan_among_strings_is_missing(container):
    assert measure.nc1([-3, -1, 1, 3], container(["n", "n", "b", "b"])) == 0.25
    with pytest.raises(InputError, match="none missing"):
        measure.nc1(range(6), container(["a", "a", "b", "b", np.nan, np.nan]))
