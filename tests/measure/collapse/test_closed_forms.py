"""On the theory's own features, the measures give the theory's values."""

import math

import numpy as np
import pytest
from pytest import approx

from collapsetheory import DUFM, InputError, dnc, measure, srg
from collapsetheory.atlas import best_known

from ..definitions import rotation


def layers(solution):
    return [H.T for H in solution.problem.features(solution.weights())]


def test_dnc():
    p = DUFM(L=4, K=10, n=5, weight_decay=0.004)
    features, weights = layers(dnc(p)), dnc(p).weights()[1:]
    for X, W in zip(features, weights, strict=True):
        found = measure.collapse(X, p.labels, weight=W, problem=p)["features"]
        assert found.nc1 == found.cdnv == found.nc4 == 0
        assert (found.nc1_pinv, found.frame_distance, found.etf_distance, found.nc3) == approx(
            [0] * 4
        )
        assert (found.condition_number, found.row_alignment, found.ncc_accuracy) == approx([1] * 3)
        assert found.rank == 10 == approx(found.effective_rank) == measure.effective_rank(X)
        assert found.closest.startswith("DNC") and found.closest_distance == approx(0)


@pytest.mark.parametrize("r", [5, 6, 8])
def test_srg(r):
    K = math.comb(r, 2)
    p = DUFM(L=4, K=K, n=3, weight_decay=1e-4)
    features = layers(srg(p))
    result = measure.collapse(features, p.labels, p=0.5)
    for name, spectrum in zip(result, srg(p).spectra, strict=True):
        assert result[name].nc1 == 0 and result[name].rank == spectrum.rank
        assert result[name].singular_values[: spectrum.rank] == approx(spectrum.expand())
        assert result[name].schatten_norm == approx(np.sqrt(spectrum.expand()).sum() ** 2)
    incidence = np.sqrt([2 * r - 2, *[r - 2] * (r - 1)])
    kneser = np.repeat([math.comb(r - 2, 2), r - 3, 1], [1, r - 1, K - r])
    for X, s in ((features[1], incidence), (features[3], kneser)):
        assert measure.effective_rank(X) == approx(np.prod((s / s.sum()) ** -(s / s.sum())))
        cosine = np.sum(s**2) / np.linalg.norm(s**2) / K**0.5
        assert measure.frame_distance(X, p.labels) == approx((2 - 2 * cosine) ** 0.5)
    assert result["1"].condition_number == np.inf
    assert result["3"].condition_number == approx(math.comb(r - 2, 2))
    # Centred, a hidden layer is a multiple of a projection of rank r − 1, and DNC of rank K − 1.
    alignment, collapsed = ((r - 1) / (K - 1)) ** 0.5, layers(dnc(p))[1]
    assert measure.cka(features[1], collapsed, debiased=False) == approx(alignment)
    assert result["1"].etf_distance == approx((2 - 2 * alignment) ** 0.5)
    for similarity in (measure.cca, measure.svcca, measure.pwcca):
        assert similarity(features[1], collapsed) == approx(1)


def test_nc1_of_dnc_with_known_noise():
    K, spread = 6, 0.1
    X = np.concatenate([mean + spread * np.vstack([np.eye(K), -np.eye(K)]) for mean in np.eye(K)])
    labels = np.repeat(np.arange(K), 2 * K)
    assert measure.nc1(X, labels) == approx(spread**2 * K / (K - 1))
    assert measure.nc1(X, labels, pseudo_inverse=True) == approx(spread**2 * (K - 1) / K)
    assert measure.cdnv(X, labels) == approx(spread**2 / 2)


@pytest.mark.parametrize(("name", "solve"), [("DNC", dnc), ("SRG", srg), ("atlas", best_known)])
@pytest.mark.parametrize("layer", [2, 4])
def test_closest_solution_of_disguised_features(name, solve, layer):
    p, rng = DUFM(L=4, K=27, n=4, weight_decay=1e-4), np.random.default_rng(0)
    X, names = layers(solve(p))[layer - 1], rng.permutation(27)
    noisy = X / np.abs(X).max() + 0.001 * rng.normal(size=X.shape)
    found = measure.closest_solution(noisy @ rotation(0, X.shape[1]), names[p.labels], p, layer)
    assert (found.name, found.layer, found.origin) == (name, layer, solve(p).origin)
    assert found.distance < 0.02 < sorted(found.distances.values())[1]
    M = measure.class_means(X, names[p.labels])[found.order]
    assert approx(X[::4] @ X[::4].T, abs=0.02 * np.sum(X[0] ** 2)) == M @ M.T


def test_closest_solution_refuses_what_it_cannot_match():
    with pytest.raises(InputError, match="problem's 6 classes, got 3"):
        measure.closest_solution(np.eye(3), range(3), DUFM(L=3, K=6))
    with pytest.raises(InputError, match="is zero"):
        measure.closest_solution(np.eye(6), range(6), DUFM(L=3, K=6, weight_decay=1))


def test_a_deep_problem_is_matched_once_for_each_distinct_layer():
    p = DUFM(L=300, K=6, weight_decay=1e-7)
    found = measure.closest_solution(layers(srg(p))[150], p.labels, p)
    assert (found.name, found.layer) == ("SRG", 2)
    assert found.distance == approx(0, abs=1e-9)
