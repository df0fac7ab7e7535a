"""A solution's own means or weights give that solution again, however they were stored."""

import numpy as np
import pytest

import collapsetheory as ct
from collapsetheory import atlas, families
from tests import oracles
from tests.oracles import close


def check_both_ways(s):
    p = s.problem
    for again in (
        ct.from_means(p, oracles.preactivation_means(s)[1:]),
        ct.from_weights(p, s.weights()),
    ):
        assert again.loss == close(s.loss, 1e-6)
        assert again.ranks[1:] == s.ranks[1:]
        assert p.objective(again.weights()) == close(again.loss, 1e-9)


@pytest.mark.parametrize("L", atlas.DEPTHS)
def test_the_atlas(L):
    for K in (3, 4, 5, 7, 8, 9, 14, 18, 23, 40):
        check_both_ways(ct.best_known(ct.DUFM(L, K)))


@pytest.mark.parametrize(
    "solve",
    [
        lambda: ct.srg(ct.DUFM(4, 13)),
        lambda: ct.srg(ct.DUFM(4, 10, weight_decay=1)),  # zero
        lambda: ct.srg(ct.DUFM(6, 11, weight_decay=0.017)),  # its DNC block is zero
        lambda: ct.best_known(ct.DUFM(4, 9), width=6),  # classes without a neuron
        lambda: ct.best_known(ct.DUFM(30, 5, weight_decay=1e-5)),
        lambda: ct.best_known(ct.DUFM(40, 43, weight_decay=1e-6)),
        lambda: ct.srg(ct.DUFM(25, 11, weight_decay=1e-5)),
        lambda: ct.srg(ct.DUFM(150, 11, weight_decay=1e-6)),  # its blocks differ by 1e-20 in size
        lambda: families.polygon(ct.DUFM(5, 40)),
    ],
)
def test_other_solutions(solve):
    check_both_ways(solve())


@pytest.mark.parametrize(
    ("stored", "tolerance"),
    [
        (lambda x: x.astype(np.float32), 1e-5),
        (lambda x: x.astype(np.float32).astype(float), 1e-5),
        (lambda x: x.astype(np.float16), 3e-3),
        (lambda x: x.round(6), 1e-4),
        (lambda x: x.round(10), 1e-7),
        (np.vectorize(lambda x: float(f"{x:g}")), 1e-4),
    ],
)
def test_rounded_means_cost_what_the_exact_ones_do(stored, tolerance):
    """Twelve neurons of rank 5 have full rank once rounded, and noise must not explain noise."""
    rng, B = np.random.default_rng(0), oracles.incidence(5)
    means = [rng.random((12, 5)) @ B, rng.random((12, 5)) @ B, np.pi * (1 - B.T @ B)]
    cost, last = oracles.cost_and_spectrum(means)
    s = ct.from_means(ct.DUFM(4, 10, 1, 1e-6), [stored(x) for x in means])
    assert s.cost_index == close((cost * np.sum(last**-2.0)) ** (1 / 5), tolerance)
    assert s.ranks == (5, 5, 5, 10) and s.widths[0] == 5


@pytest.mark.parametrize("size", [1e-7, 1e-4])
def test_exact_means_that_miss_by_a_little_are_refused(size):
    B = oracles.incidence(5)
    everywhere = size * np.random.default_rng(0).normal(size=(10, 10))
    for miss in (everywhere, size * np.eye(10)):
        with pytest.raises(ct.InputError, match="layer 3 is infeasible"):
            ct.from_means(ct.DUFM(3, 10), [B, 1 - B.T @ B + miss])


@pytest.mark.parametrize(
    "solve",
    [lambda: ct.best_known(ct.DUFM(4, 4)), lambda: families.polygon(ct.DUFM(12, 21, 1, 1e-5))],
)
def test_means_with_few_distinct_values_survive_a_text_file(solve):
    s = solve()
    means = [(x / np.abs(x).max()).round(6) for x in oracles.preactivation_means(s)[1:]]
    assert ct.from_means(s.problem, means).loss == close(s.loss, 1e-4)
