import numpy as np
import pytest

import collapsetheory as ct
from tests.oracles import close


@pytest.mark.parametrize("loss", ["squared", "cross-entropy"])
@pytest.mark.parametrize(("L", "decay"), [([2, 3, 6], 0.012), (4, [1e-9, 0.01, 0.04])])
def test_every_cell_is_that_of_the_solutions(loss, L, decay):
    phases = ct.phase_map(L, range(4, 23), 2, decay, loss=loss)
    best = ct.best_map(phases)
    for cell in np.ndindex(phases.L.shape):
        p = phases.problem(*cell)
        dnc, srg, known = ct.dnc(p), ct.srg(p), ct.best_known(p)
        found = phases.dnc[cell], phases.srg[cell], best.loss[cell]
        assert found == close((dnc.loss, srg.loss, known.loss), 1e-12)
        assert [x[cell] for x in phases.thresholds] == close([dnc.threshold, srg.threshold])
        assert best.rank[cell] == known.ranks[0]
        assert (phases.winner[cell] == "zero") == (dnc.is_zero and srg.is_zero)
        if phases.proved[cell] and not dnc.is_zero:
            assert phases.winner[cell] == "srg"


def test_exact_ties_are_ties_at_every_decay():
    phases = ct.phase_map(2, [4, 6, 9], weight_decay=np.geomspace(1e-20, 1e-2, 7))
    assert (phases.winner == "tie").all() and (phases.ratio == 1).all() and not phases.proved.any()


def test_a_win_too_small_for_floats_is_still_a_win():
    threshold = ct.srg(ct.DUFM(4, 10)).threshold
    phases = ct.phase_map(4, 10, weight_decay=[threshold * (1 - 1e-14), threshold * (1 + 1e-14)])
    assert phases.winner.ravel().tolist() == ["srg", "zero"]


def test_proved_cells():
    phases = ct.phase_map([3, 4, 5], range(4, 12))
    assert (phases.proved.argmax(1) + 4).tolist() == [8, 6, 5]
    assert (phases.in_theorem.argmax(1) + 4).tolist() == [10, 6, 6]
