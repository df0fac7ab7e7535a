"""Rounding of the input is not signal, and small signal is not rounding."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from collapsetheory import measure
from collapsetheory.measure import UndefinedError

from .. import definitions
from ..definitions import seeds


def around(M, n, spread, rng):
    labels = np.repeat(np.arange(len(M)), n)
    noise = spread * rng.normal(size=(len(labels), M.shape[1]))
    return M[labels] + noise - definitions.means(noise, labels)[labels], labels


def low_rank(seed=0, n=5, spread=0.05):
    rng = np.random.default_rng(seed)
    return around(rng.normal(size=(10, 5)) @ rng.normal(size=(5, 64)), n, spread, rng)


@pytest.mark.parametrize(("dtype", "rel"), [("f4", 1e-5), ("f2", 1e-2)])
def test_a_low_rank_layer(dtype, rel):
    X, labels = low_rank()
    M = definitions.means(X, labels)
    inverse = np.linalg.pinv(definitions.centred(M), rcond=1e-10)
    pinv = np.sum(((X - M[labels]) @ inverse) ** 2) / len(X)
    norm = np.sum(np.linalg.svd(M, compute_uv=False)[:5] ** 0.25) ** 4
    layer = measure.collapse(X.astype(dtype), labels, p=0.25)["features"]
    assert (layer.nc1_pinv, layer.schatten_norm) == approx((pinv, norm), rel=rel)
    assert (layer.rank, layer.condition_number) == (5, np.inf)
    assert measure.nc1(X.astype(dtype), labels, pseudo_inverse=True) == approx(pinv, rel=rel)
    assert measure.schatten_norm(M.astype(dtype), 0.25) == approx(norm, rel=rel)


@given(
    seeds,
    st.sampled_from(["f4", "f2"]),
    st.sampled_from([2, 50]),
    st.sampled_from([0, 1e-4, 1e-2, 1]),
    st.sampled_from([1e-5, 1, 100]),
)
def test_the_rank_survives_rounding(seed, dtype, n, spread, scale):
    X, labels = low_rank(seed, n, spread)
    layer = measure.collapse((scale * X).astype(dtype), labels)["features"]
    assert np.count_nonzero(layer.singular_values) == 5


@pytest.mark.parametrize(("gap", "offset"), [(1e-3, 0), (0.05, 1000)])
def test_half_precision_keeps_close_means_apart(gap, offset):
    rng = np.random.default_rng(0)
    M = rng.normal(size=(10, 64))
    M[1] = M[0] + gap * rng.normal(size=64)
    M[:, 0] = offset
    X, labels = around(M, 400, 0.3, rng)
    X = X.astype("f2")
    found, wide = (measure.nc1(Z, labels, pseudo_inverse=True) for Z in (X, X.astype(float)))
    assert found == approx(wide)


@pytest.mark.parametrize("dtype", ["f4", "f2"])
def test_means_that_differ_by_rounding_are_equal(dtype):
    rng = np.random.default_rng(0)
    X, labels = around(rng.normal(size=(2, 30))[[0, 0, 1]], 8, 0.1, rng)
    with pytest.raises(UndefinedError, match="every class has the same mean"):
        measure.nc1(X[:16].astype(dtype), labels[:16])
    with pytest.raises(UndefinedError, match="classes 0 and 1 have the same mean"):
        measure.cdnv(X.astype(dtype), labels)


@pytest.mark.parametrize(("size", "scale", "places"), [(64, 0.1, 2), (200, 0.02, 3)])
def test_a_matrix_of_full_rank_keeps_its_small_singular_values(size, scale, places):
    W = np.random.default_rng(0).normal(scale=scale, size=(size, size)).round(places)
    values = np.linalg.svd(W, compute_uv=False)
    shares = values / values.sum()
    # Only the last one or two can be as small as the error of a single entry.
    assert measure.effective_rank(W) == approx(np.exp(-shares @ np.log(shares)), rel=3e-3)
    assert measure.schatten_norm(W, 1) == approx(values.sum(), abs=3 * 10.0**-places)


@pytest.mark.parametrize("rank", [1, 6, 30, 39])
def test_short_decimals_of_low_rank_keep_that_rank(rank):
    W = definitions.rotation(0, 40)[:, :rank] @ definitions.rotation(1, 40)[:rank]
    assert measure.schatten_norm(W.round(3), 0.25) == approx(rank**4, rel=1e-2)


@pytest.mark.parametrize("offset", [0.0, 0.01])
def test_maps_whose_means_cancel_are_constant_once_pooled(offset):
    maps = np.random.default_rng(0).normal(size=(24, 5, 8, 8)).astype("f4")
    labels = np.arange(24) % 3
    cancelled = maps - maps.mean(axis=(2, 3), keepdims=True) + np.float32(offset)
    with pytest.raises(UndefinedError, match="same mean"):
        measure.nc1(cancelled, labels, spatial="pool")
    with pytest.raises(UndefinedError, match="same for every sample"):
        measure.cka(cancelled, maps, spatial="pool")

    faint = cancelled + np.float32(1e-4) * maps
    expected = definitions.nc1(faint.mean(axis=(2, 3), dtype=float), labels)
    assert measure.nc1(faint, labels, spatial="pool") == approx(expected)


@pytest.mark.parametrize("store", [lambda X: X.round(3), lambda X: X.astype("f2")])
def test_equal_samples_do_not_add_their_rounding_up_to_a_direction(store):
    X, _ = low_rank(n=200, spread=0.0)
    norm = np.sum(np.linalg.svd(X, compute_uv=False)[:5] ** 0.25) ** 4
    assert measure.schatten_norm(store(X), 0.25) == approx(norm, rel=1e-3)
    assert measure.schatten_norm(store(X.T), 0.25) == approx(norm, rel=1e-3)
