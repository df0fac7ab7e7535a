import numpy as np
import pytest

import collapsetheory as ct
from collapsetheory import atlas
from collapsetheory.solvers import AtlasFile, search_cell
from collapsetheory.solvers.discovery import _moves
from tests import oracles
from tests.oracles import close


def test_the_search_finds_srg_unaided():
    p = ct.DUFM(4, 10, 50, 0.004)
    s = ct.search(p, rounds=4, families=False, device="cpu")
    assert s.origin.startswith("search") and s.loss < ct.srg(p).loss * 1.005
    assert p.objective(s.weights()) == close(s.loss)
    assert oracles.cost_index(p, s.weights()) == close(s.cost_index, 1e-8)


def test_a_seed_fixes_the_result_and_a_width_is_kept():
    p = ct.DUFM(5, 4, width=5)
    first, second = (
        ct.search(p, 1, rounds=2, batch=4, starts=[ct.dnc(ct.DUFM(2, 6))]) for _ in "ab"
    )
    assert first.loss == second.loss <= ct.dnc(p).loss and first.width <= 5


@pytest.mark.parametrize(("L", "K"), [(2, 2), (2, 9), (3, 3), (6, 8)])
def test_every_move_keeps_the_cell(L, K):
    rng = np.random.default_rng(0)
    for move in _moves.MOVES * 5:
        net = move(rng, _moves.fresh(rng, L, K, min(K, 4)))
        assert len(net) == L and np.linalg.multi_dot(net[::-1]).shape[1] == K
        assert all(np.isfinite(x).all() for x in net)


def test_an_entry_is_only_replaced_by_a_better_one(tmp_path):
    file = AtlasFile(tmp_path / "atlas.npz")
    assert atlas.entry(4, 3, file.stored).origin == "DNC(3)"
    (net,) = search_cell(**file.job(4, 3), seed=0, rounds=1)
    assert file.offer(net)
    index = atlas.entry(4, 3, file.stored).cost_index
    assert not file.offer([net[0] + 0.01, *net[1:]])
    file.save()
    assert atlas.entry(4, 3, AtlasFile(file.path).stored).cost_index == index < 3
