import numpy as np
import pytest

import collapsetheory as ct
from collapsetheory import atlas
from collapsetheory._core.archive import FileFormat
from collapsetheory.solvers import AtlasFile, search_cell
from collapsetheory.solvers.discovery import _moves, _search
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


def test_a_device_finds_the_minimum_that_the_cpu_finds(device, monkeypatch):
    """Rounding changes the path of a search, so the devices can agree only on where it ends."""
    monkeypatch.setattr(_search, "ROUND_STEPS", 60)
    monkeypatch.setattr(_search, "POLISH_STEPS", 100)
    p, rng = ct.DUFM(4, 10), np.random.default_rng(0)
    srg = ct.srg(p)
    start = ct.from_weights(p, [x + rng.normal(0, x.std() / 5, x.shape) for x in srg.weights()])
    assert start.cost_index > 1.1 * srg.cost_index
    on_cpu, on_device = (
        ct.search(p, rounds=2, batch=4, starts=[start], families=False, device=where)
        for where in ("cpu", device)
    )
    assert on_device.cost_index == close(on_cpu.cost_index, 1e-3)
    assert on_device.cost_index == close(srg.cost_index, 1e-3)
    assert p.objective(on_device.weights()) == close(on_device.loss)


def test_a_device_without_float64_is_refused_before_any_work(standin):
    standin.has_float64 = False
    with pytest.raises(ct.InputError, match="float64"):
        ct.search(ct.DUFM(4, 6), device=standin.name)
    with pytest.raises(ct.InputError, match="float64"):
        search_cell(4, 6, [], seed=0, rounds=1, device=standin.name)
    assert standin.counts["launches"] <= 4  # each refusal tries the device with one number


CELL = {"L": 2, "K": 2, "widths": [2, 2]}
ENTRIES = np.array([1, 0, 0, 1, 1, 0, 0, 1], np.int32)
DAMAGE = {
    "no cells": {"entries": ENTRIES},
    "no entries": {"cells": [CELL]},
    "no widths": {"cells": [{"L": 2, "K": 2}], "entries": ENTRIES},
    "half a matrix": {"cells": [CELL], "entries": ENTRIES[:6]},
    "one entry short": {"cells": [CELL], "entries": ENTRIES[:7]},
    "another depth": {"cells": [CELL | {"L": 3}], "entries": ENTRIES},
    "a depth in words": {"cells": [CELL | {"L": "two"}], "entries": ENTRIES},
    "not integers": {"cells": [CELL], "entries": ENTRIES / 3},
    "not an array": {"cells": [CELL], "entries": ENTRIES.tolist()},
}


def test_the_file_that_the_damage_starts_from_is_sound(tmp_path):
    FileFormat("atlas", 1).save(tmp_path / "atlas.npz", {"cells": [CELL], "entries": ENTRIES})
    assert list(AtlasFile(tmp_path / "atlas.npz").stored) == [(2, 2)]


@pytest.mark.parametrize("content", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_atlas_is_refused_by_name(content, tmp_path):
    FileFormat("atlas", 1).save(tmp_path / "mine.npz", content)
    with pytest.raises(ct.InputError, match=r"mine\.npz"):
        AtlasFile(tmp_path / "mine.npz")


@pytest.mark.parametrize("share", [0, 0.5, 0.99])
def test_a_truncated_atlas_is_refused_by_name(share, tmp_path):
    data = AtlasFile().path.read_bytes()
    (tmp_path / "mine.npz").write_bytes(data[: int(share * len(data))])
    with pytest.raises(ct.InputError, match=r"mine\.npz"):
        AtlasFile(tmp_path / "mine.npz")
