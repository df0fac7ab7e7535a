"""Saved results: the release's, and damaged ones."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from collapsetheory import InputError
from collapsetheory import multiview as mv
from collapsetheory._core.archive import FileFormat
from collapsetheory.multiview._constants import RULES
from tests.multiview.settings import LEARNERS

SAVED = Path(__file__).parents[2] / "saved/multiview-result.npz"
FORMAT = FileFormat("multi-view result", 1)
ADDED_SINCE_VERSION_1 = {
    "views": 2,
    "dimension": None,
    "patch_noise_norm": 0,
    "feature_noise": 0.0,
    "gate": True,
    "extra_distill_steps": 0,
    "extra_self_distill_steps": 0,
}


def test_the_releases_result_opens_whole(tmp_path):
    with np.load(SAVED) as file:
        header = json.loads(file["__header__"].tobytes())["content"]
        arrays = [file[f"a{index}"] for index in range(len(file) - 1)]
    mv.Result.load(SAVED).save(tmp_path / "again.npz")
    for result in (mv.Result.load(SAVED), mv.Result.load(tmp_path / "again.npz")):
        found = [array for name in LEARNERS for array in result.learners[name]]
        found += [*result.by_ensemble_size.values(), *result.by_init_scale.values()]
        for array, expected in zip(found, arrays, strict=True):
            np.testing.assert_array_equal(array, expected, strict=True)
        setting = json.loads(json.dumps(asdict(result.setting)))
        assert setting == header["setting"] | ADDED_SINCE_VERSION_1
        assert (result.seeds, result.pairs) == ([0], [(0, 1), (1, 2)])
        assert list(result.by_ensemble_size) == [1, 2, 3, 4]
        assert list(result.by_init_scale) == [scale for scale, _ in header["by_init_scale"]]
        assert result.summary()["single"]["single_view_error"] == arrays[0].mean()


def test_a_job_that_the_release_kept_opens():
    assert mv.Result.from_content(FORMAT.load(SAVED)).setting == mv.Result.load(SAVED).setting


def test_a_result_opens_with_the_constants_that_it_ran_with(monkeypatch):
    file = SAVED.with_name("multiview-result-v2.npz")
    stored = FileFormat("multi-view result", 2).load(file)["setting"]
    for name in RULES:
        monkeypatch.setitem(RULES, name, lambda setting: pytest.fail("a constant was derived"))
    result = mv.Result.load(file)
    assert json.loads(json.dumps(asdict(result.setting))) == stored
    assert result.learners["single"].learned_views.shape == (1, 3, 4, 3)


@pytest.mark.parametrize(
    "path",
    [
        *([name] for name in FORMAT.load(SAVED)),
        ["setting", "mu"],
        ["setting", "lr"],
        ["learners", "distilled"],
        ["learners", "single", 1],
        ["seeds", 0],
        ["pairs", 0, 1],
        ["by_init_scale", 0, 0],
    ],
    ids=str,
)
@pytest.mark.parametrize(
    "damage", ["deleted", None, np.full((1, 3), 2.0)], ids=lambda x: str(x)[:7]
)
def test_a_part_that_is_missing_or_wrong_is_an_error(path, damage, tmp_path):
    content = holder = FORMAT.load(SAVED)
    *outer, last = path
    for name in outer:
        holder = holder[name]
    if isinstance(damage, str):
        del holder[last]
    else:
        holder[last] = damage
    FORMAT.save(tmp_path / "partial.npz", content)
    with pytest.raises(InputError, match=r"partial\.npz"):
        mv.Result.load(tmp_path / "partial.npz")


def test_a_flipped_bit_or_a_cut_is_an_error(tmp_path):
    whole = SAVED.read_bytes()
    flipped = bytearray(whole)
    flipped[100] ^= 4
    for damaged in (flipped, whole[:-30], b""):
        (tmp_path / "damaged.npz").write_bytes(damaged)
        with pytest.raises(InputError, match=r"damaged\.npz"):
            mv.Result.load(tmp_path / "damaged.npz")
