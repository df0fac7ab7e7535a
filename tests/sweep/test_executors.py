"""Sweeps on threads, local processes and Dask, with failures and interruptions."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import numpy as np
import pytest

import collapsetheory as ct
from collapsetheory.sweep import grid, sweep
from tests.sweep.jobs import misbehave, show, solve
from tests.sweep.test_identity import ROOT, NoWork

CLASSES = range(4, 16)
OPTIONS_OF_EXECUTORS = ["key", "fn", "func", "self", "pure", "workers", "priority", "retries"]


def check(results):
    for K, result in zip(CLASSES, results, strict=True):
        solution = ct.srg(ct.DUFM(4, K))
        assert result["loss"] == solution.loss
        assert np.array_equal(result["values"], solution.spectra[-1].values)


def workers_of_attempts(marks):
    return [int(pid) for path in marks.glob("[0-9]*") for pid in path.read_text().split()]


def job_files(folder):
    return list(folder.glob("[!.]*.npz"))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_local_processes_and_a_rerun_that_does_only_what_is_missing(run, tmp_path):
    jobs = grid(K=CLASSES, marks=[str(tmp_path)])
    sweep(solve, jobs[:5], tmp_path / "kept", executor=2)
    assert not multiprocessing.active_children()
    check(run(solve, jobs))
    assert len(workers_of_attempts(tmp_path)) == len(jobs)


def test_a_failing_job_is_named_and_the_others_are_kept(run, tmp_path):
    with pytest.raises(ct.InputError, match="'K': 3"):
        run(solve, grid(K=[3, 4, 5], marks=[str(tmp_path)]))
    assert len(job_files(tmp_path / "kept")) == 2


@pytest.mark.parametrize("executor", [0, 1.5, True, ["tcp://127.0.0.1"]])
def test_a_bad_executor(executor, tmp_path):
    with pytest.raises(ct.InputError, match="executor must"):
        sweep(show, [{}], tmp_path, executor=executor)


def sweep_with_bad_jobs(bad, folder, executor):
    """Put a good job after each bad one, check that all of those are kept, and return the error."""
    mixed = [how for number, fault in enumerate(bad) for how in (fault, number)]
    with pytest.raises(Exception, match=f"{len(bad)} of {len(mixed)} jobs failed") as caught:
        sweep(misbehave, grid(how=mixed), folder, executor=executor)
    good = list(range(len(bad)))
    assert sweep(misbehave, grid(how=good), folder, executor=NoWork()) == good
    return caught.value


def test_a_bad_job_on_a_local_process_loses_only_itself(tmp_path):
    bad = ["dies", "exits", "returns a lock", "returns a set", "raises in two parts"]
    error = sweep_with_bad_jobs([*bad, "raises a lock"], tmp_path, 1)
    assert isinstance(error, BrokenProcessPool)
    assert "exit code -9" in str(error)
    assert "in the job {'how': 'dies'}" in error.__notes__


def test_a_bad_job_does_not_break_a_users_pool(tmp_path):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        error = sweep_with_bad_jobs(["raises in two parts", "returns a lock"], tmp_path, pool)
    assert "TwoPartError: this and that" in str(error)


def test_an_executor_that_works_on_the_spot_has_each_job_kept_before_the_next(tmp_path):
    kept_before = []

    class OnTheSpot(Executor):
        def submit(self, fn, /, *args, **kwargs):
            kept_before.append(len(job_files(tmp_path)))
            future = Future()
            future.set_result(fn(*args, **kwargs))
            return future

    sweep_with_bad_jobs(["raises a lock", "returns a set"], tmp_path, OnTheSpot())
    assert kept_before == [0, 0, 1, 1]


def test_a_script_without_a_guard_is_told_so_once(tmp_path):
    script = tmp_path / "unguarded.py"
    script.write_text(
        "from collapsetheory.sweep import grid, sweep\n"
        "print('started', flush=True)\n"
        "sweep(dict, grid(x=range(20)), 'kept', executor=1)\n"
    )
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert "a worker died as it started" in done.stderr
    assert done.stdout.count("started") == 2


def is_running(pid):
    status = Path(f"/proc/{pid}/status")
    try:
        os.kill(pid, 0)
        return not status.exists() or "zombie" not in status.read_text()
    except OSError:
        return False


@pytest.mark.parametrize(
    ("executor", "stop"),
    [
        ("1", lambda pid: os.killpg(pid, signal.SIGINT)),
        ("1", lambda pid: os.kill(pid, signal.SIGINT)),
        ("1", lambda pid: os.kill(pid, signal.SIGKILL)),
        ("ProcessPoolExecutor(1)", lambda pid: os.killpg(pid, signal.SIGINT)),
    ],
    ids=["Ctrl-C", "an interrupt of the parent alone", "a kill", "Ctrl-C with a user's pool"],
)
def test_a_stopped_sweep_ends_at_once_and_keeps_what_is_finished(executor, stop, tmp_path):
    marks, kept = [str(tmp_path)], tmp_path / "kept"
    jobs = grid(K=[4, 5], marks=marks) + grid(K=[6, 7, 8], marks=marks, pause=[100])
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from concurrent.futures import ProcessPoolExecutor;"
        "from collapsetheory.sweep import sweep; from tests.sweep.jobs import solve;"
        f"sweep(solve, {jobs!r}, {str(kept)!r}, executor={executor})"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=ROOT, start_new_session=True) as child:
        try:
            wait_for(lambda: len(workers_of_attempts(tmp_path)) == 3 and len(job_files(kept)) == 2)
            stopped = time.monotonic()
            stop(child.pid)
            child.wait(timeout=20)
            wait_for(lambda: not any(map(is_running, workers_of_attempts(tmp_path))))
        finally:
            child.kill()
    assert time.monotonic() - stopped < 20
    assert len(workers_of_attempts(tmp_path)) == 3
    assert len(job_files(kept)) == 2
    assert len(sweep(solve, jobs[:2], kept, executor=NoWork())) == 2


def test_a_thread_that_cannot_be_stopped_still_has_its_result_kept(tmp_path):
    started, may_finish = threading.Event(), threading.Event()

    class Interrupted(ThreadPoolExecutor):
        submitted = 0

        def submit(self, fn):
            def held():
                started.set()
                may_finish.wait()
                return fn()

            self.submitted += 1
            if self.submitted == 3:
                started.wait()
                raise KeyboardInterrupt
            return super().submit(held)

    with Interrupted(1) as thread:
        with pytest.raises(KeyboardInterrupt):
            sweep(show, grid(x=[1, 2, 3]), tmp_path, executor=thread)
        may_finish.set()
    assert len(job_files(tmp_path)) == 1
    assert sweep(show, grid(x=[1]), tmp_path, executor=NoWork()) == ["{'x': 1}"]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """A real scheduler and two workers on loopback, each in a process of its own."""
    distributed = pytest.importorskip("distributed")
    file = tmp_path_factory.mktemp("dask") / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", "--nthreads", "1", "--no-nanny"]
    path = os.pathsep.join([str(ROOT), *sys.path])
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *role, *shared, "--scheduler-file", file],
            env=os.environ | {"PYTHONPATH": path},
        )
        for role in (["scheduler", "--port", "0"], worker, worker)
    ]
    try:
        with distributed.Client(scheduler_file=str(file), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            found = client.scheduler.address
        yield found
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_dask_takes_no_argument_for_itself(address, tmp_path):
    from distributed import Client

    jobs = [{"x": x, name: "a"} for name in OPTIONS_OF_EXECUTORS for x in (1, 2)]
    jobs += grid(x=["held", ("held",), ["held", 1], {4: 0}, {"4": 0}])
    expected = [repr(job) for job in jobs]
    with Client(address, set_as_default=False) as client:
        held = client.submit(abs, -7, key="held")
        assert held.result() == 7
        assert sweep(show, jobs, tmp_path / "by address", executor=address) == expected
        assert sweep(show, jobs, tmp_path / "own", executor=client.get_executor()) == expected


def test_a_bad_job_on_dask_loses_only_itself(address, tmp_path):
    sweep_with_bad_jobs(["returns a lock", "raises in two parts"], tmp_path, address)


def test_dask_survives_a_killed_sweep_and_a_killed_worker(address, tmp_path):
    jobs, kept = grid(K=CLASSES, marks=[str(tmp_path)], pause=[0.3]), tmp_path / "kept"
    code = (
        "from collapsetheory.sweep import sweep; from tests.sweep.jobs import solve;"
        f"sweep(solve, {jobs!r}, {str(kept)!r}, executor={address!r})"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=ROOT) as first:
        wait_for(lambda: len(job_files(kept)) >= 3)
        first.kill()
    finished = {path: path.stat().st_mtime_ns for path in job_files(kept)}
    assert len(finished) < len(jobs)
    with ThreadPoolExecutor(1) as thread:
        rerun = thread.submit(sweep, solve, jobs, kept, executor=address)
        wait_for(lambda: len(job_files(kept)) > len(finished))
        os.kill(workers_of_attempts(tmp_path)[0], signal.SIGKILL)
        assert not rerun.done()
        check(rerun.result(timeout=120))
    assert all(path.stat().st_mtime_ns == stamp for path, stamp in finished.items())
