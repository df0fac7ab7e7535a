import runpy
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import collapsetheory as ct
from collapsetheory import atlas
from collapsetheory._core.archive import FileFormat
from collapsetheory.solvers import AtlasFile, search_cell
from collapsetheory.solvers.discovery import _atlas_file, _evolution
from collapsetheory.sweep import sweep
from tests import oracles
from tests.oracles import close

ROOT = Path(__file__).parents[3]
SAVED = ROOT / "tests" / "saved"


def test_an_entry_is_only_replaced_by_a_better_one(tmp_path):
    file = AtlasFile(tmp_path / "atlas.npz")
    assert atlas.entry(4, 3, file.stored).origin == "DNC(3)"
    (net,) = search_cell(**file.job(4, 3), seed=0, rounds=1)
    assert file.offer(net)
    index = atlas.entry(4, 3, file.stored).cost_index
    assert not file.offer([net[0] + 0.01, *net[1:]])
    file.save()
    assert atlas.entry(4, 3, AtlasFile(file.path).stored).cost_index == index < 3


def test_a_job_starts_from_the_neighbours_that_the_atlas_has():
    sizes = [(len(net), len(net[0][0])) for net in AtlasFile().job(2, 39)["starts"]]
    assert sizes == [(2, 39), (3, 39), (2, 40), (2, 38), (2, 37)]


def test_closing_passes_a_gain_on_to_fewer_classes_and_more_layers(tmp_path, monkeypatch):
    monkeypatch.setattr(_atlas_file, "DEPTHS", range(4, 6))
    monkeypatch.setattr(_atlas_file, "CLASSES", range(2, 7))
    file = AtlasFile(tmp_path / "atlas.npz")
    before = {cell: atlas.entry(*cell, {}).cost_index for cell in [(4, 5), (5, 6)]}
    assert file.offer(atlas.entry(4, 6).joined())
    file.close()
    stored = AtlasFile(file.path).stored
    for cell, index in before.items():
        assert atlas.entry(*cell, stored).cost_index < index


def test_the_atlas_that_the_release_wrote_opens_whole():
    stored = AtlasFile(SAVED / "atlas.npz").stored
    assert list(stored) == [(3, 7), (4, 3), (5, 4)]
    for L, K in stored:
        solution = atlas.entry(L, K, stored)
        index = oracles.cost_index(solution.problem, solution.weights())
        assert solution.origin == f"witness({K})" and index == close(solution.cost_index)
        assert index < K


def test_a_search_that_the_release_swept_is_not_run_again(tmp_path, monkeypatch):
    monkeypatch.setattr(_evolution, "relax", lambda *_, **__: pytest.fail("it ran again"))
    folder = shutil.copytree(SAVED / "search-sweep", tmp_path / "sweep")
    job = {"L": 3, "K": 2, "starts": [], "seed": 0, "rounds": 0}
    with ThreadPoolExecutor(1) as executor:
        ((network,),) = sweep(search_cell, [job], folder, executor=executor)
    assert [path.stem for path in folder.glob("*.npz")] == ["7a563455e36ac4a4a081654e"]
    assert ct.from_weights(ct.DUFM(3, 2), [*network, np.eye(2)]).cost_index == close(2, 1e-6)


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


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(ROOT / "scripts" / "build_atlas.py"))


def test_no_cell_starts_from_one_of_its_own_wave(script):
    wave_of = script["wave_of"]
    for net in AtlasFile().job(5, 9)["starts"][1:]:
        assert wave_of(len(net), len(net[0][0])) != wave_of(5, 9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--K 4,41", "--K must be"),
        ("--L 1..3", "--L must be"),
        ("--rounds -1", "--rounds must be"),
        ("--workers 0", "--workers must be"),
        ("--file text", "cannot read text"),
        ("--file text/atlas.npz", "cannot write to the folder text"),
    ],
)
def test_the_script_refuses_before_any_search(
    options, message, script, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    Path("text").write_text("no atlas")
    with pytest.raises(SystemExit, match="2"):
        script["main"](["--L", "4", "--K", "4", "--file", "new.npz", *options.split()])
    assert message in capsys.readouterr().err and not Path("results").exists()
