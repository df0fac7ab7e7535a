"""A job gets its own result, and finds it again."""

import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from collections import OrderedDict
from concurrent.futures import Executor
from pathlib import Path

import numpy as np
import pytest

from collapsetheory import InputError
from collapsetheory.sweep import grid, sweep
from tests.sweep import jobs

ROOT = Path(__file__).parents[2]


class NoWork(Executor):
    def submit(self, fn, /, *args, **kwargs):
        raise AssertionError("a kept job was run again")


def released_name(module, name, job):
    text = json.dumps([module, name, job], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:24] + ".npz"


def stateful_functions():
    return [
        (jobs.Scaler(3).job, 15),
        (jobs.Scaler(6).job, 30),
        (jobs.Scaler(np.array(7)).job, 35),
        (jobs.Scaler(4), 20),
        (jobs.Scaler(8), 40),
        (jobs.Square.job, 25),
        (jobs.Cube.job, 125),
        (jobs.triple, 15),
        (functools.partial(jobs.times, factor=9), 45),
        (functools.update_wrapper(functools.partial(jobs.times, factor=10), jobs.triple), 50),
        (functools.update_wrapper(functools.partial(jobs.times, factor=11), jobs.triple), 55),
        (jobs.decorated, 6),
        ("{x} apples".format, "5 apples"),
        ("{x} pears".format, "5 pears"),
    ]


def test_functions_of_one_name_get_their_own_results(run, tmp_path):
    for function, expected in stateful_functions():
        assert run(function, [{"x": 5}]) == [expected]
    for function, expected in stateful_functions():
        assert sweep(function, [{"x": 5}], tmp_path / "kept", executor=NoWork()) == [expected]


def test_a_function_that_is_wrapped_anew_under_its_own_name(run, tmp_path, monkeypatch):
    bare = jobs.triple
    for factor in (2, 4):
        monkeypatch.setattr(jobs, "triple", jobs.scaled(bare, factor))
        assert run(jobs.triple, [{"x": 5}]) == [15 * factor]
    monkeypatch.setattr(jobs, "triple", jobs.scaled(bare, 2))
    assert sweep(jobs.triple, [{"x": 5}], tmp_path / "kept", executor=NoWork()) == [30]


def test_a_tensor_in_the_state_counts_by_its_values(run, tmp_path):
    torch = pytest.importorskip("torch")
    for factor in (2.0, 3.0):
        assert run(jobs.Scaler(torch.tensor(factor)), [{"x": 5}]) == [5 * factor]
    again = jobs.Scaler(torch.tensor(2.0))
    assert sweep(again, [{"x": 5}], tmp_path / "kept", executor=NoWork()) == [10]


def looped():
    scaler = jobs.Scaler(None)
    scaler.factor = scaler
    return scaler


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x,
        jobs.scaled(jobs.triple, 2),
        functools.cache(jobs.scaled(jobs.triple, 2)),
        jobs.decorated.__wrapped__,
        jobs.Scaler(lambda: 2).job,
        jobs.Scaler(threading.Lock()),
        looped(),
    ],
)
def test_functions_that_cannot_be_told_apart_are_refused(function, run):
    with pytest.raises(InputError, match="top level"):
        run(function, [{"x": 5}])


def test_arguments_that_json_makes_equal_get_their_own_results(run, tmp_path):
    values = [
        *({4: 0}, {"4": 0}, {None: 0}, {"null": 0}, {True: 0}, {"true": 0}),
        *([1, 2], (1, 2), np.array([1, 2]), np.array([1, 2], dtype=np.uint8)),
        *(0.5, np.float32(0.5), np.array(0.5), np.zeros((0, 2)), np.zeros((0, 3))),
        *({"a": 1, "b": 2}, {"b": 2, "a": 1}, OrderedDict(a=1, b=2)),
    ]
    expected = [repr({"x": value}) for value in values]
    assert run(jobs.show, grid(x=values[::2])) == expected[::2]
    assert run(jobs.show, grid(x=values)) == expected
    assert sweep(jobs.show, grid(x=values), tmp_path / "kept", executor=NoWork()) == expected


def test_a_plain_job_has_the_released_name_in_any_order_of_arguments(run, tmp_path):
    run(jobs.times, [{"x": [1.5, "é"], "factor": 2}])
    run(jobs.times, [{"factor": 2, "x": [1.5, "é"]}])
    name = released_name("tests.sweep.jobs", "times", {"x": [1.5, "é"], "factor": 2})
    assert [file.name for file in (tmp_path / "kept").iterdir()] == [name]


@pytest.mark.parametrize(
    ("job", "message"),
    [
        ({"x": object()}, "got object"),
        ({"x": np.ma.array([1, 2], mask=[0, 1])}, "got MaskedArray"),
        ({"x": {4: 0, "4": 1}}, "all strings or all numbers"),
        ({1: 2}, "keyword arguments"),
        ("x", "keyword arguments"),
    ],
)
def test_a_bad_job_is_refused_before_any_work(job, message, tmp_path):
    with pytest.raises(InputError, match=message):
        sweep(jobs.show, [{"x": 1}, job], tmp_path, executor=NoWork())


SCRIPT = """
from concurrent.futures import ThreadPoolExecutor
from collapsetheory.sweep import sweep

def job(x):
    print("ran", end=" ")
    return {body}

print(sweep(job, [dict(x=5)], {folder!r}, executor=ThreadPoolExecutor(1)))
"""


def test_two_scripts_are_told_apart_and_one_may_move(tmp_path, capsys, monkeypatch):
    def run_script(name, body, folder="project/kept"):
        text = SCRIPT.format(body=body, folder=folder)
        variables = {"__name__": "__main__"}
        if name is not None:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
            variables["__file__"] = name
        exec(text, variables)
        return capsys.readouterr().out.strip()

    monkeypatch.chdir(tmp_path)
    assert run_script("project/run.py", "2 * x") == "ran [10]"
    assert Path("project/kept", released_name("__main__", "job", {"x": 5})).exists()
    assert run_script("project/other/run.py", "3 * x") == "ran [15]"
    assert run_script(None, "4 * x") == "ran [20]"
    assert run_script(None, "5 * x") == "ran [25]"
    assert run_script(None, "4 * x") == "[20]"
    assert run_script("project/run.py", "2 * x  # edited") == "[10]"
    Path("project/other/run.py").unlink()
    assert run_script("renamed.py", "3 * x") == "[15]"
    shutil.copytree("project", "copy")
    assert run_script("copy/run.py", "2 * x", folder="copy/kept") == "[10]"


def test_a_function_with_state_has_one_hash_in_every_process():
    function = "functools.partial(jobs.times, factor=2, x=jobs.Scaler({'a', 'b', 'c', 'd'}))"
    code = (
        "import functools; from tests.sweep import jobs;"
        "from collapsetheory.sweep._description import Describer;"
        f"print(Describer().fingerprint({function}))"
    )
    hashes = {
        subprocess.check_output(
            [sys.executable, "-c", code], cwd=ROOT, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(hashes) == 1
