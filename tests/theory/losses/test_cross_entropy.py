"""Constructions under cross-entropy, against their own weights."""

from hypothesis import given
from hypothesis import strategies as st

import collapsetheory as ct
from tests.oracles import close, problems


@given(
    problems(L=(2, 6), K=(4, 24), loss="cross-entropy"),
    st.sampled_from([ct.dnc, ct.srg, ct.best_known]),
)
def test_relu_constructions_under_cross_entropy(p, solve):
    s = solve(p)
    w = s.weights()
    assert p.objective(w) == close(s.loss)
    assert float(s.precise_loss(20)) == close(s.loss)
    assert min(p.objective([w[0] * x, *w[1:]]) for x in (0.5, 0.999, 1.001, 2)) >= s.loss * (
        1 - 1e-13
    )
    assert ct.best_known(p).loss <= s.loss * (1 + 1e-12)
