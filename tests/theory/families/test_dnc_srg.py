"""DNC and SRG, against reference values and explicit matrices."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import collapsetheory as ct
from tests import oracles
from tests.oracles import close, problems

REFERENCE = [
    (4, 10, 50, 0.004, 0.2146233239781332, 0.174826022672361),
    (4, 10, 1, 0.004, 0.0991798746355952, 0.08091133219936927),
    (3, 6, 1, 0.001, 0.011981945673424935, 0.012653104258169174),
    (8, 36, 1, 0.004, 0.5, 0.2908884365968659),
    (8, 36, 1, 0.01, 0.5, 0.5),
    (200, 4950, 1, 1e-9, 0.0004974749877486899, 1.0860839799723743e-05),
]


INDICES = {
    6: (1.056103722, 0.963267720, 0.817914255),
    10: (0.923437430, 0.816807995, 0.656729700),
    15: (0.926827781, 0.783449906, 0.581105687),
    36: (0.954917556, 0.730399898, 0.453542691),
}


@pytest.mark.parametrize(("L", "K", "n", "decay", "dnc", "srg"), REFERENCE)
def test_reference_losses(L, K, n, decay, dnc, srg):
    p = ct.DUFM(L, K, n, decay)
    assert [ct.dnc(p).loss, ct.srg(p).loss] == close([dnc, srg], 1e-12)
    assert [ct.dnc_loss(L, K, n, decay), ct.srg_loss(L, K, n, decay)] == close([dnc, srg], 1e-12)


@pytest.mark.parametrize("K", INDICES)
def test_reference_cost_indices(K):
    found = [ct.srg(ct.DUFM(L, K)).cost_index / K for L in (3, 4, 8)]
    assert found == pytest.approx(INDICES[K], abs=6e-10)


@given(problems(low=-15), st.sampled_from([ct.dnc, ct.srg]))
def test_weights_achieve_the_loss_and_its_parts(p, solve):
    s = solve(p)
    for w in (s.weights(), s.weights(width=s.width + 3)):
        assert p.objective(w) == close(s.loss)
        assert p.parts(w) == pytest.approx((s.fit, s.penalty), abs=1e-10 * s.loss)
    assert {len(x) for x in w[:-1]} == {s.width + 3}
    assert float(s.precise_loss(25)) == close(s.loss, 1e-13)
    assert ct.lower_bound(p) <= s.loss * (1 + 1e-14)


@given(problems(), st.sampled_from([ct.dnc, ct.srg]), st.integers(0, 99))
def test_no_rescaling_lowers_the_loss(p, solve, seed):
    s, rng = solve(p), np.random.default_rng(seed)
    w = s.weights()
    for size in (1e-4, 1e-2, 0.3, 2):
        scaled = [x * np.exp(size * rng.normal()) for x in w]
        assert p.objective(scaled) >= s.loss * (1 - 1e-12)


@given(problems())
def test_srg_is_the_better_of_two_explicit_constructions(p):
    r = max(r for r in range(3, 10) if r * (r - 1) // 2 <= p.K)
    rest = p.K - r * (r - 1) // 2
    options = [oracles.block_loss(p, oracles.srg_means(p.L, r + 1, r - rest))] if rest else []
    if r > 3:
        beside = oracles.block_loss(p, [np.eye(rest)] * (p.L - 1)) if rest else 0
        options.append(oracles.block_loss(p, oracles.srg_means(p.L, r)) + beside)
    assert ct.srg(p).loss == close(min(options))


@given(problems(high=-3))
def test_spectra_are_those_of_the_weights(p):
    s = ct.srg(p)
    w = s.weights()
    features = p.features(w)
    before = [w[0], *(W @ H for W, H in zip(w[1:-1], features, strict=False))]
    for spectra, layers in ((s.spectra, features), (s.preactivation_spectra, before)):
        for spectrum, H in zip(spectra, layers, strict=True):
            values = np.linalg.svd(p.class_means(H), compute_uv=False)
            assert values[values > 1e-9 * values[0]] == close(spectrum.expand(), 1e-9)


@pytest.mark.parametrize("decay", [1e-30, 1e-12, 1e-7, 1e-4, 1e3])
@pytest.mark.parametrize(("L", "r"), [(3, 1414), (1000, 1414), (1000, 4), (17, 90)])
def test_extreme_sizes(L, r, decay):
    p = ct.DUFM(L, r * (r - 1) // 2, weight_decay=decay)
    assert ct.dnc(p).loss == close(oracles.precise_dnc(L, p.K, decay), 1e-12)
    assert ct.srg(p).loss == close(oracles.precise_srg(L, r, decay), 1e-12)


@given(st.integers(2, 1000), st.integers(4, 10**6), oracles.decays(-30, 3))
def test_floats_arrays_and_mpmath_agree_at_any_size(L, K, decay):
    s = ct.srg(ct.DUFM(L, K, weight_decay=decay))
    assert float(s.precise_loss(20)) == close(s.loss, 1e-12)
    assert ct.srg_loss(L, K, 1, decay) == close(s.loss, 1e-12)


@pytest.mark.parametrize(("L", "r"), [(3, 5), (4, 40), (50, 300), (1000, 12)])
def test_both_sides_of_each_threshold(L, r):
    K = r * (r - 1) // 2
    for solve, oracle, size in ((ct.dnc, oracles.precise_dnc, K), (ct.srg, oracles.precise_srg, r)):
        threshold = solve(ct.DUFM(L, K)).threshold
        below, above = (threshold * (1 + sign * 1e-9) for sign in (-1, 1))
        assert solve(ct.DUFM(L, K, 1, below)).loss == close(oracle(L, size, below), 1e-13)
        assert oracle(L, size, below) < 0.5 == oracle(L, size, above)
        assert solve(ct.DUFM(L, K, 1, above)).is_zero


@given(problems())
def test_the_threshold_does_not_depend_on_the_decay_asked_at(p):
    threshold = ct.srg(p).threshold
    sides = [ct.srg(ct.DUFM(p.L, p.K, 1, threshold * x)).is_zero for x in (1 - 1e-8, 1 + 1e-8)]
    assert sides == [False, True]
