"""Features of low rank give the same values however they were stored."""

import io

import numpy as np
import pytest
from pytest import approx

import collapsetheory as ct
from collapsetheory import measure

from .. import definitions


def through_text(X, format):
    text = io.StringIO()
    np.savetxt(text, X, format)
    return np.loadtxt(io.StringIO(text.getvalue()))


def bfloat16(X):
    mantissas, exponents = np.frexp(X)
    return np.ldexp(np.rint(mantissas * 256) / 256, exponents)


# How the features are stored, and the relative error that this allows.
STORAGES = {
    "float32": (np.float32, 1e-4),
    "widened float32": (lambda X: np.float64(np.float32(X)), 1e-4),
    "%.6f": (lambda X: through_text(np.float32(X), "%.6f"), 1e-4),
    "%.6f read as float32": (lambda X: np.float32(through_text(X, "%.6f")), 1e-4),
    "%.8g": (lambda X: through_text(np.float32(X), "%.8g"), 1e-4),
    "%.10f": (lambda X: through_text(np.float32(X), "%.10f"), 1e-4),
    "%.4e": (lambda X: through_text(X, "%.4e"), 1e-3),
    "%.3f": (lambda X: through_text(X, "%.3f"), 1e-2),
    "float16": (np.float16, 1e-2),
    "widened float16": (lambda X: np.float64(np.float16(X)), 1e-2),
    "widened bfloat16": (bfloat16, 5e-2),
    "bfloat16 as %.6f": (lambda X: through_text(bfloat16(X), "%.6f"), 5e-2),
}
storages = pytest.mark.parametrize(("store", "error"), STORAGES.values(), ids=STORAGES)


def low_rank(seed, spread=0.05):
    """Nine classes whose means have rank 4, with noise in every direction."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(9), 12)
    means = rng.normal(size=(9, 4)) @ rng.normal(size=(4, 40)) / 2
    noise = spread * rng.normal(size=(len(labels), 40))
    return means[labels] + noise - definitions.means(noise, labels)[labels], labels, means


@storages
@pytest.mark.parametrize("seed", range(3))
def test_collapse(store, error, seed):
    X, labels, means = low_rank(seed)
    values = np.linalg.svd(means, compute_uv=False)[:4]
    pinv = definitions.nc1(X, labels, pseudo_inverse=True)
    norm = np.sum(values**0.25) ** 4
    layer = measure.collapse(store(X), labels, p=0.25, tolerance=0)["features"]
    assert (layer.nc1_pinv, layer.schatten_norm) == approx((pinv, norm), rel=error)
    assert (layer.rank, layer.condition_number) == (4, np.inf)
    assert measure.nc1(store(X), labels, pseudo_inverse=True) == approx(pinv, rel=error)
    assert measure.schatten_norm(store(means), 0.25) == approx(norm, rel=error)


def test_noise_that_no_format_explains_is_cut_where_the_rank_is():
    X, labels, means = low_rank(0)
    noisy = X + 1e-5 * np.random.default_rng(1).normal(size=X.shape)
    layer = measure.collapse(noisy, labels, p=0.25)["features"]
    norm = np.sum(np.linalg.svd(means, compute_uv=False)[:4] ** 0.25) ** 4
    assert layer.nc1_pinv == approx(definitions.nc1(X, labels, pseudo_inverse=True), rel=1e-3)
    assert layer.schatten_norm == approx(norm, rel=1e-4)
    assert layer.condition_number == measure.condition_number(noisy, labels) == np.inf


@storages
@pytest.mark.parametrize("width", [30, 300])
@pytest.mark.parametrize("name", ["cca", "pwcca"])
def test_canonical_correlations(store, error, width, name):
    X, Y = definitions.pair(n=120, a=4, b=9)
    X = X @ np.random.default_rng(0).normal(size=(4, width)) / 10 + 0.5
    expected = getattr(definitions, name)(X, Y)
    assert getattr(measure, name)(store(X), Y) == approx(expected, rel=error)
    assert len(measure.canonical_correlations(store(X), Y, variance=1).correlations) == 4


@pytest.mark.parametrize("small", [2.0**-7, 2.0**-10, 2.0**-30, 1e-3, 1e-9])
def test_a_typed_example_is_exact(small):
    X = [[1, 1], [1, 1 + small]]
    trace, determinant = 2 + small, small  # X is symmetric and positive
    assert measure.schatten_norm(X, 0.5) - trace == approx(2 * determinant**0.5, rel=1e-5)


def test_there_is_one_schatten_norm():
    assert ct.schatten_norm is measure.schatten_norm
    assert ct.schatten_norm(np.diag([4, 1e-4]).astype("f2"), 0.5) == approx(2.01**2, rel=1e-5)
    assert ct.schatten_norm(np.ones((4, 9, 2, 2)), 1, spatial="pool") == approx(6)
    assert ct.schatten_norm([[3e200, 0], [0, 4e200]], 2) == approx(5e200)
    assert ct.schatten_norm(np.zeros((2, 2)), 1) == 0


def jittered(X, rng):
    """Float32 values, each moved by up to one step, as another order of summation would."""
    X = np.float32(X)
    return np.nextafter(X, X + rng.integers(-1, 2, X.shape).astype(np.float32))


@pytest.mark.parametrize("name", measure.SIMILARITY_MEASURES)
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_layer_that_varies_only_by_rounding_is_constant(name, kind):
    rng = np.random.default_rng(0)
    flat = jittered(np.tile(rng.normal(size=5), (60, 1)), rng).astype(kind)
    with pytest.raises(measure.UndefinedError, match="X is the same for every sample"):
        getattr(measure, name)(flat, definitions.pair()[1])


def test_rounding_does_not_set_the_rbf_bandwidth():
    X, Y = definitions.pair(n=100)
    X[:80] = X[0]
    found = measure.cka(jittered(X, np.random.default_rng(0)), Y, kernel="rbf")
    assert found == approx(definitions.cka(X, Y, kernel="rbf"), rel=1e-5)
