import tracemalloc
from functools import partial

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from collapsetheory import InputError, measure
from collapsetheory._core.rounding import DOUBLE
from collapsetheory.measure import UndefinedError, UndefinedWarning
from collapsetheory.measure._input import LayerFeatures
from collapsetheory.measure._similarity import comparison as batching
from collapsetheory.measure._similarity.registry import SimilarityMethod, SimilaritySettings
from collapsetheory.measure._similarity.samples import PairedSamples

from .. import definitions
from ..definitions import pair, rotation, seeds

SETTINGS = {
    "linear": ("cka", {"debiased": False}),
    "debiased": ("cka", {"debiased": True}),
    "rbf": ("cka", {"kernel": "rbf", "debiased": False}),
    "debiased rbf": ("cka", {"kernel": "rbf", "debiased": True, "bandwidth": 0.5}),
    "cca": ("cca", {}),
    "svcca": ("svcca", {}),
    "pwcca": ("pwcca", {}),
}
every = pytest.mark.parametrize("name", SETTINGS)
kernels = pytest.mark.parametrize("name", list(SETTINGS)[:4])
correlations = pytest.mark.parametrize("name", list(SETTINGS)[4:])
widths = st.integers(1, 9)


def comparison_of(method, **options):
    return batching.LayerComparison(SimilarityMethod.named(method, SimilaritySettings(**options)))


def batch_of(X, Y):
    return PairedSamples([LayerFeatures("X", X, DOUBLE)], [LayerFeatures("Y", Y, DOUBLE)])


def both(name):
    method, options = SETTINGS[name]
    return [partial(getattr(module, method), **options) for module in (measure, definitions)]


@every
@given(seeds, st.integers(20, 90), widths, widths, st.floats(-1e3, 1e3), st.integers(-30, 30))
def test_definition_and_invariances(name, seed, n, a, b, offset, power):
    ours, definition = both(name)
    X, Y = pair(seed, n, a, b)
    order = np.random.default_rng(seed).permutation(n)
    turned = X[:, ::-1] if name == "pwcca" else X @ rotation(seed, a)
    moved = ours((turned[order] + offset) * 10.0**power, Y[order] @ rotation(seed, b))
    assert moved == approx(definition(X, Y), abs=1e-10)
    assert type(moved) is float
    if name != "pwcca":
        assert ours(Y, X) == approx(moved, abs=1e-10)


@given(seeds)
def test_cca_ignores_invertible_maps(seed):
    X, Y = pair(seed)
    mixed = X @ (rotation(seed, 5) * [1, 3, 10, 100, 1000]) @ rotation(seed + 1, 5)
    assert measure.cca(mixed, Y * np.logspace(-20, 20, 7)) == approx(
        definitions.cca(X, Y), abs=1e-9
    )


def test_ill_conditioned_cca_against_mpmath():
    X, Y = pair(n=30, a=4, b=4)
    X = X * [1, 1e-2, 1e-4, 2e-5] @ rotation(0, 4)
    with mpmath.workdps(60):
        H = mpmath.eye(30) - mpmath.ones(30) / 30
        P, Q = (mpmath.qr(H * mpmath.matrix(Z.tolist()), mode="skinny")[0] for Z in (X, Y))
        expected = [float(s) for s in mpmath.svd_r(P.T * Q, compute_uv=False)]
    assert measure.canonical_correlations(X, Y).correlations == approx(expected, abs=1e-10)


@kernels
@pytest.mark.parametrize("shape", [(600, 3, 4), (300, 200, 250), (270, 300, 5), (20, 5000, 30)])
def test_every_route_and_several_tiles(name, shape):
    ours, definition = both(name)
    X, Y = pair(1, *shape)
    assert ours(X, Y) == approx(definition(X, Y), abs=1e-12)


@correlations
def test_wide_layers_of_low_rank(name):
    ours, definition = both(name)
    X, Y = pair(n=40)
    X = X @ np.random.default_rng(0).normal(size=(5, 300))
    assert ours(X, Y) == approx(definition(X, Y), abs=1e-12)


@pytest.mark.parametrize("variance", [None, 0.8])
def test_directions_give_the_correlations(variance):
    X, Y = pair()
    rho, a, b = measure.canonical_correlations(X + 5, Y, variance=variance)
    U, V = definitions.centred(X) @ a, definitions.centred(Y) @ b
    assert U.T @ U == approx(np.eye(len(rho))) == V.T @ V
    assert approx(np.diag(rho)) == U.T @ V


@every
@pytest.mark.parametrize("offset", [10, 30, 1000])
def test_float32_with_an_offset(name, offset):
    ours, definition = both(name)
    X, Y = (np.float32(Z + offset) for Z in pair())
    assert ours(X, Y) == approx(definition(X, Y), abs=1e-12)
    assert ours(X, X) == approx(1, abs=1e-12)


def test_dead_and_duplicated_neurons_in_cca():
    X, Y = pair()
    padded = np.column_stack([X, np.zeros(60), np.full(60, 0.1), X[:, :3], 2 * X[:, 0]])
    assert measure.cca(padded, Y) == approx(definitions.cca(X, Y), abs=1e-12)


@correlations
@pytest.mark.parametrize("width", [64, 4096])
def test_too_few_samples_for_cca(name, width):
    X, Y = np.random.default_rng(0).normal(size=(2, 64, width))
    with pytest.raises(UndefinedError, match=r"1 for any data.*debiased CKA"):
        both(name)[0](X, Y)


def test_debiased_cka_of_independent_wide_inputs():
    draws = np.random.default_rng(0).normal(size=(20, 2, 64, 1024))
    values = np.array([measure.cka(X, Y) for X, Y in draws])
    assert values.min() < 0 < values.max() and np.abs(values).max() < 0.1
    assert measure.cka(*draws[0], debiased=False) > 0.9


@every
@pytest.mark.parametrize("width", [3, 100])
def test_a_constant_layer_is_named(name, width):
    X, flat = pair()[0], np.full((60, width), 0.1)
    with pytest.raises(UndefinedError, match="undefined: Y is the same for every sample"):
        both(name)[0](X, flat)
    method, options = SETTINGS[name]
    with pytest.warns(UndefinedWarning, match="'dead'"):
        result = measure.similarity({"live": X, "dead": flat}, method=method, **options)
    assert result["live", "live"] == approx(1)
    assert np.isnan(result.values).sum() == result.table().count("undefined") == 3
    assert len(result.undefined) == 1 and "'dead'" in repr(result)


@pytest.mark.parametrize("X", [np.eye(60), np.eye(60)[:, :1]], ids=["equidistant", "one outlier"])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_vanishing_debiased_denominator(X, kernel):
    with pytest.raises(UndefinedError, match="debiased norm of X is zero"):
        measure.cka(X @ rotation(0, X.shape[1]), pair()[1], debiased=True, kernel=kernel)


@pytest.mark.parametrize("bandwidth", [0.05, 0.2, 30])
@pytest.mark.parametrize("debiased", [False, True])
def test_extreme_bandwidths_on_wide_layers(bandwidth, debiased):
    X, Y = pair(a=400, b=300)
    options = {"kernel": "rbf", "bandwidth": bandwidth, "debiased": debiased}
    assert measure.cka(X, Y, **options) == approx(definitions.cka(X, Y, **options), abs=1e-10)


@pytest.mark.parametrize("jitter", [0, 1e-7])
def test_rbf_with_mostly_identical_rows(jitter):
    X, Y = pair(n=100)
    X[:80] = X[0] + jitter * X[:80]
    assert measure.cka(X, Y, kernel="rbf") == approx(definitions.cka(X, Y, True, "rbf"), abs=1e-8)


@pytest.mark.parametrize(
    ("name", "n"), [("rbf", 3000), *((name, 50_000) for name in SETTINGS if "rbf" not in name)]
)
def test_no_samples_by_samples_matrix(name, n):
    X, Y = pair(n=n)
    tracemalloc.start()
    try:
        assert 0 < both(name)[0](X, Y) < 1
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_pwcca_is_weighted_by_its_first_argument():
    X, Y = pair(a=3, b=9)
    assert measure.pwcca(X + 100, Y) == approx(definitions.pwcca(X, Y))
    assert measure.pwcca(Y, X + 100) == approx(definitions.pwcca(Y, X))
    assert abs(measure.pwcca(X, Y) - measure.pwcca(Y, X)) > 1e-5


@pytest.mark.parametrize("spatial", ["flatten", "pool", "positions"])
def test_convolutional_maps(spatial):
    maps, other = np.random.default_rng(0).normal(size=(2, 30, 4, 3, 2))
    assert measure.cka(maps, maps[:, [2, 0, 3, 1]], spatial=spatial) == approx(1)
    reduce = {
        "flatten": lambda x: x.reshape(30, -1),
        "pool": lambda x: x.mean((2, 3)),
        "positions": lambda x: x.transpose(0, 2, 3, 1).reshape(-1, 4),
    }[spatial]
    expected = definitions.cka(reduce(maps), reduce(other), debiased=True)
    assert measure.cka(maps, other, spatial=spatial) == approx(expected)
    last = [np.moveaxis(x, 1, -1) for x in (maps, other)]
    assert measure.similarity(*last, spatial=spatial, channel_axis=-1).values == approx(expected)
    with pytest.raises(InputError, match="Set spatial"):
        measure.cka(maps, other)


@every
def test_the_matrix_holds_every_pair(name):
    (method, options), definition = SETTINGS[name], both(name)[1]
    A, B = [*pair(0), pair(1)[0]], pair(2, a=2, b=20)
    for second in (B, None):
        expected = [[definition(X, Y) for Y in second or A] for X in A]
        result = measure.similarity(A, second, method=method, **options)
        assert result.values == approx(np.array(expected), abs=1e-12)


@every
@pytest.mark.parametrize("held", [0, 2**28])
@pytest.mark.parametrize("size", [1, 32, 34])
def test_batches_change_nothing(name, held, size, monkeypatch):
    monkeypatch.setattr(batching, "HELD_BYTES", held)
    monkeypatch.setattr(batching, "FOLDED_ROWS", 5)
    X, Y = pair(n=35, a=3, b=4)
    X = X[np.argsort(X[:, 0])] + 1000  # the first batch is not typical
    method, options = SETTINGS[name]
    comparison = comparison_of(method, **options)
    for start in range(0, 35, size):
        comparison.add(batch_of(X[start : start + size], Y[start : start + size]))
    assert (comparison.covariances is not None) == (held == 0 and "rbf" not in name)
    assert comparison.finish()[0] == approx(both(name)[1](X, Y), abs=1e-11)


def test_held_samples_have_a_limit(monkeypatch):
    monkeypatch.setattr(batching, "MOST_HELD_BYTES", 100)
    X, Y = pair()
    comparison = comparison_of("cka", kernel="rbf")
    comparison.add(batch_of(X, Y))
    with pytest.raises(InputError, match="fewer samples"):
        comparison.add(batch_of(X, Y))


def test_many_blocks_of_rows():
    X, Y = pair(n=20_001, a=12, b=9)
    assert measure.svcca(X + 1000, Y) == approx(definitions.svcca(X, Y), abs=1e-11)
    X, Y = definitions.centred(X), definitions.centred(Y)
    expected = np.sum((X.T @ Y) ** 2) / np.linalg.norm(X.T @ X) / np.linalg.norm(Y.T @ Y)
    assert measure.cka(X + 1000, Y, debiased=False) == approx(expected, abs=1e-11)
