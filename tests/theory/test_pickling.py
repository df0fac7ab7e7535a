"""Every result can be sent to another process, before and after it has been used."""

import pickle

import networkx as nx
import numpy as np
import pytest
import sympy as sp

import collapsetheory as ct
from collapsetheory import DUFM, families, symbolic
from tests.oracles import close

CE = "cross-entropy"


def copied(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize(
    "solve",
    [
        lambda: ct.dnc(DUFM(3, 4)),
        lambda: ct.srg(DUFM(4, 13)),
        lambda: ct.srg(DUFM(4, 13, loss=CE)),
        lambda: ct.best_known(DUFM(4, 5)),
        lambda: ct.best_known(DUFM(4, 9), width=6),
        lambda: ct.from_means(DUFM(2, 2), [[[2, 1], [0, 3]]]),
        lambda: families.johnson(DUFM(3, 20), 6, 3),
        lambda: families.hamming(DUFM(3, 7), 3, 2),
        lambda: families.polygon(DUFM(5, 9)),
        lambda: families.subsets(DUFM(2, 15), 6),
        lambda: families.strongly_regular(DUFM(4, 10), nx.petersen_graph()),
        lambda: ct.optimum(DUFM(1, 3, [9, 4, 1])),
        lambda: ct.optimum(DUFM(1, 3, bias=True, bias_decay=0.5)),
        lambda: ct.optimum(DUFM(1, 3, loss=CE)),
        lambda: ct.paired(DUFM(3, 4, loss=CE, activation="linear")),
    ],
)
def test_solutions(solve):
    s = solve()
    unused = copied(s)
    expected = (repr(s), s.citation, s.ranks, s.threshold, str(s.precise_loss(30)))
    for copy in (unused, copied(s)):
        found = (repr(copy), copy.citation, copy.ranks, copy.threshold, str(copy.precise_loss(30)))
        assert found == expected
        assert s.problem.objective(copy.weights()) == close(s.loss)


def test_formulas():
    p = DUFM(4, 10)
    for formulas in (symbolic.srg(), ct.srg(p).formulas):
        threshold = copied(formulas).threshold.subs(symbolic.values(p))
        assert float(sp.N(threshold)) == close(ct.srg(p).threshold)


def test_maps():
    phases = ct.phase_map([3, 4], [6, 7, 10])
    best = ct.best_map(phases)
    assert np.array_equal(ct.best_map(copied(phases)).origin, copied(best).origin)


def test_errors():
    with pytest.raises(ct.UnknownOptimumError) as caught:
        ct.optimum(DUFM(3, 3))
    assert repr(copied(caught.value)) == repr(caught.value)
