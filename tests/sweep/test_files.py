"""What a sweep's files give back, and what happens when they are old or damaged."""

import enum
import shutil
import statistics
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from collapsetheory import DUFM, InputError
from collapsetheory._core.archive import FileFormat
from collapsetheory.sweep import grid, sweep
from tests.sweep import jobs
from tests.sweep.test_identity import NoWork, released_name

VERSION_1 = FileFormat("sweep job", 1)
RESULT = None


class Colour(enum.StrEnum):
    RED = "red"


def give():
    return RESULT


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({4: "a", "4": "b", 0.5: None, None: 1, (1, (2, "x")): True},) * 2,
        ({"__array__": "a0", "__items__": [[1, 2]]},) * 2,
        ([10**40, -0.0, float("inf"), float("nan"), "λ"],) * 2,
        ([np.arange(3, dtype=np.uint8), np.array(1 + 2j), np.array(["ab"])],) * 2,
        ({np.int64(3): (np.float32(0.5), np.True_)}, {3: [0.5, True]}),
        (Counter([Colour.RED]), {"red": 1}),
    ],
)
def test_a_result_is_the_same_when_new_and_when_kept(result, expected, run, monkeypatch):
    monkeypatch.setitem(globals(), "RESULT", result)
    assert repr(run(give, [{}])) == repr([expected])
    monkeypatch.setitem(globals(), "RESULT", "run again")
    assert repr(run(give, [{}])) == repr([expected])


@pytest.mark.parametrize(
    "result",
    [np.ma.array([1], mask=[1]), np.rec.array([(1, 2)]), np.timedelta64(1, "ns"), {b"4": 1}, 1j],
)
def test_a_result_that_would_change_is_refused(result, run, monkeypatch):
    monkeypatch.setitem(globals(), "RESULT", result)
    with pytest.raises(InputError, match="convert it"):
        run(give, [{}])


def test_jobs_share_neither_arguments_nor_results(run):
    assert run(jobs.append_and_count, grid(items=[[]], item=[1, 2, 3])) == [1, 1, 1]
    first, second = run(jobs.echo, grid(value=[[1], [1]]))
    first.append(2)
    assert second == [1]


def test_a_generator_may_reuse_what_it_yields(run):
    def growing():
        job = {"value": []}
        for item in range(3):
            job["value"].append(item)
            yield job

    assert run(jobs.echo, growing()) == [[0], [0, 1], [0, 1, 2]]


def test_the_releases_jobs_are_found(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "saved/sweep", tmp_path / "kept")
    found = sweep(statistics.fmean, grid(data=[[1, 2], [3, 5], (3, 5)]), folder, executor=NoWork())
    assert found == [1.5, 4.0, 4.0]


def test_jobs_of_version_2_are_found(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "saved/sweep-v2", tmp_path / "kept")
    data = [[2, 4.5], (2, 4.5), np.array([2, 4.5]), {2: "a", 4.5: None}]
    assert sweep(statistics.fmean, grid(data=data), folder, executor=NoWork()) == [3.25] * 4


def test_the_jobs_of_a_problem_that_was_stated_with_fewer_fields_are_found(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "saved/sweep-problem", tmp_path / "kept")
    p = DUFM(2, 3, [1, 2, 3], 0.01, loss="cross-entropy", bias=True, width=5)
    assert sweep(p.allows_width, grid(needed=[5, 6]), folder, executor=NoWork()) == [True, False]


def test_a_file_of_version_1_serves_only_the_arguments_that_it_shows(run, tmp_path):
    narrow = np.array([1, 2], dtype=np.int8)
    file = tmp_path / "kept" / released_name("tests.sweep.jobs", "show", {"x": [1, 2]})
    VERSION_1.save(file, {"job": {"x": narrow}, "result": "kept"})
    found = run(jobs.show, grid(x=[[1, 2], np.array([1, 2]), narrow]))
    assert found == ["{'x': [1, 2]}", "{'x': array([1, 2])}", "kept"]


@pytest.mark.parametrize(
    ("package", "name", "released_module"),
    [
        ("solvers", "search_cell", "collapsetheory.solvers._atlas_builder"),
        ("networks", "missing_views", "collapsetheory.networks._missing_views"),
    ],
)
def test_jobs_of_the_packages_own_functions_are_found(package, name, released_module, tmp_path):
    pytest.importorskip("torch")
    function = getattr(pytest.importorskip(f"collapsetheory.{package}"), name)
    job = {"seed": 3}
    VERSION_1.save(tmp_path / released_name(released_module, name, job), {"job": job, "result": 7})
    assert sweep(function, [job], tmp_path, executor=NoWork()) == [7]


def flip_a_bit(file):
    file.write_bytes(file.read_bytes().replace(b'"result": 6', b'"result": 7'))


@pytest.mark.parametrize(
    "damage",
    [
        flip_a_bit,
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(file.read_bytes()[:100]),
        lambda file: FileFormat("sweep job", 2).save(file, {"result": 7}),
        lambda file: FileFormat("sweep job", 3).save(file, {"result": 7}),
    ],
)
def test_a_job_with_a_damaged_file_runs_once_more(damage, run, tmp_path, caplog):
    run(jobs.triple, grid(x=[1, 2]))
    file = tmp_path / "kept" / released_name("tests.sweep.jobs", "triple", {"x": 2})
    damage(file)
    assert run(jobs.triple, grid(x=[1, 2])) == [3, 6]
    assert sweep(jobs.triple, grid(x=[1, 2]), file.parent, executor=NoWork()) == [3, 6]
    assert caplog.text.count(file.name) == 1
