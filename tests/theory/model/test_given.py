"""A user's own weights and means."""

from itertools import combinations

import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

import collapsetheory as ct
from tests import oracles
from tests.oracles import close, problems


@given(problems(L=(1, 4), K=(2, 6), low=-4), st.integers(0, 99), st.sampled_from([0, 0.01, 1]))
def test_from_weights_never_raises_the_objective(p, seed, noise):
    rng = np.random.default_rng(seed)
    w = [x + noise * rng.normal(size=x.shape) for x in ct.dnc(p).weights(width=8)]
    s = ct.from_weights(p, w)
    assert ct.lower_bound(p) * (1 - 1e-12) <= s.loss <= p.objective(w) * (1 + 1e-12)
    assert p.objective(s.weights()) == close(s.loss)
    assert float(s.precise_loss(20)) == close(s.loss) and s.threshold >= 0


def test_a_users_matrices_in_every_form(tmp_path):
    p, B = ct.DUFM(3, 10), oracles.incidence(5)
    np.savez(tmp_path / "means.npz", M3=1 - B.T @ B, M2=B)
    w = ct.srg(p).weights()
    np.savez(tmp_path / "named.npz", W3=w[3], W1=w[1], W2=w[2], H1=w[0])
    np.savez(tmp_path / "plain.npz", *w)
    exact = sp.Matrix([[int(v in e) for e in combinations(range(5), 2)] for v in range(5)])
    solutions = [
        ct.from_means(p, tmp_path / "means.npz"),
        ct.from_means(p, [exact * sp.sqrt(2), sp.ones(10) - exact.T * exact]),
        ct.from_weights(p, str(tmp_path / "named.npz")),
        ct.from_weights(p, tmp_path / "plain.npz"),
        ct.from_weights(p, [sp.Matrix(x).applyfunc(lambda y: sp.Rational(y)) for x in w]),
    ]
    assert [s.loss for s in solutions] == close([ct.srg(p).loss] * 5)
    np.savez(tmp_path / "odd.npz", W1=w[1], W2=w[2], W3=w[3], H=w[0])
    with pytest.raises(ct.InputError, match="must be named"):
        ct.from_weights(p, tmp_path / "odd.npz")


def test_means_in_float32_or_at_extreme_scales():
    p = ct.DUFM(3, 7)
    s = ct.best_known(p)
    w = s.weights()
    means = [W @ H for W, H in zip(w[1:-1], p.features(w), strict=False)]
    for form in ([x.astype(np.float32) for x in means], [means[0] * 1e200, means[1] * 1e-200]):
        assert ct.from_means(p, form).loss == close(s.loss, 1e-5)
