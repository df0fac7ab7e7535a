"""The Schatten bound and the lower bound."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

import collapsetheory as ct
from collapsetheory import graphs
from tests.oracles import close, problems


@given(st.integers(1, 9), st.integers(0, 99))
def test_the_factorisation_meets_the_schatten_identity(depth, seed):
    rng = np.random.default_rng(seed)
    left, right = (np.linalg.qr(rng.normal(size=(size, 2)))[0] for size in (5, 4))
    X = left * [3.0, 0.2] @ right.T  # of rank 2, so rounding must not count as rank
    factors = ct.deep_factorisation(X, depth)
    assert np.linalg.multi_dot([np.eye(5), *factors[::-1]]) == pytest.approx(X)
    total = 3 ** (2 / depth) + 0.2 ** (2 / depth)
    assert sum(np.sum(A**2) for A in factors) == close(depth * total)
    assert ct.schatten_norm(X, 2 / depth) == close(total ** (depth / 2))
    for dtype in (np.float32, np.float16):
        assert ct.schatten_norm(X.astype(dtype), 2 / depth) == close(total ** (depth / 2), 0.02)


def test_an_optimiser_finds_no_cheaper_factorisation():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2, 2))

    def cost(flat):
        A, B = flat.reshape(2, 2, 2)
        return np.sum(flat**2) + np.sum((X @ np.linalg.inv(B @ A)) ** 2)

    least = sum(np.sum(A**2) for A in ct.deep_factorisation(X, 3))
    assert minimize(cost, rng.normal(size=8)).fun == close(least, 1e-8)


@given(problems(L=(1, 5), K=(1, 6), low=-3), st.integers(0, 99))
def test_both_bounds_hold_near_dnc(p, seed):
    rng = np.random.default_rng(seed)
    w = ct.dnc(p).weights(width=7)
    assert ct.schatten_bound(p, w).slack == pytest.approx(0, abs=1e-13)
    noisy = [x + 0.02 * rng.random(x.shape) for x in w]
    result = ct.schatten_bound(p, noisy)
    assert result.hypothesis_holds and result.slack > -1e-15
    assert p.objective(noisy) > ct.lower_bound(p)


def test_the_schatten_bound_fails_without_its_hypothesis():
    p = ct.DUFM(8, 10)
    B = graphs.incidence(5)
    w = ct.from_means(p, [B, 1 - B.T @ B, *[np.maximum(1 - B.T @ B, 0)] * 5]).weights()
    result = ct.schatten_bound(p, w)
    assert not result.hypothesis_holds and result.slack < -0.05 * result.bound


@given(problems(L=(1, 1), K=(1, 50)))
def test_the_lower_bound_is_tight_at_one_layer(p):
    assert ct.lower_bound(p) == close(ct.dnc(p).loss)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_rounding_gets_no_factors_of_its_own(dtype):
    """The ninth root of a singular value of 1e-7 is 0.17."""
    rng = np.random.default_rng(0)
    X = np.outer(rng.normal(size=6), rng.normal(size=5))
    factors = ct.deep_factorisation(X.astype(dtype), 9)
    assert sum(np.sum(A**2) for A in factors) == close(9 * np.linalg.norm(X) ** (2 / 9), 1e-3)
