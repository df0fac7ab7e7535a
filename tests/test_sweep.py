import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import collapsetheory as ct
from collapsetheory.sweep import grid, sweep
from tests.jobs import solve

CLASSES = range(4, 16)


def check(results):
    for K, result in zip(CLASSES, results, strict=True):
        s = ct.srg(ct.DUFM(4, K))
        assert result["loss"] == s.loss and np.array_equal(result["values"], s.spectra[-1].values)


def attempts(marks):
    return sum(len(path.read_text().split()) for path in marks.glob("[0-9]*"))


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_local_processes_and_a_rerun_that_does_only_what_is_missing(tmp_path):
    jobs = grid(K=CLASSES, marks=[str(tmp_path)])
    sweep(solve, jobs[:5], tmp_path / "kept")
    with ThreadPoolExecutor(2) as threads:
        check(sweep(solve, jobs, tmp_path / "kept", executor=threads))
    assert attempts(tmp_path) == len(jobs)


def test_a_failing_job_is_named_and_the_others_are_kept(tmp_path):
    with ThreadPoolExecutor(1) as thread, pytest.raises(ct.InputError, match="'K': 3"):
        sweep(solve, grid(K=[3, 4, 5], marks=[str(tmp_path)]), tmp_path / "kept", executor=thread)
    assert len(list((tmp_path / "kept").iterdir())) == 2


def test_jobs_that_cannot_be_told_apart_are_refused(tmp_path):
    for function, job in ((lambda: 0, {}), (solve, {"K": object()})):
        with pytest.raises(ct.InputError):
            sweep(function, [job], tmp_path)


@pytest.fixture
def address(tmp_path):
    """A real scheduler and two workers on loopback, each in a process of its own."""
    distributed = pytest.importorskip("distributed")
    file, root = tmp_path / "scheduler.json", Path(__file__).parent.parent
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    roles = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2]
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *role, *shared, "--scheduler-file", file],
            env=os.environ | {"PYTHONPATH": str(root)},
        )
        for role in roles
    ]
    try:
        with distributed.Client(scheduler_file=str(file), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            found = client.scheduler.address
        yield found
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_dask_survives_a_killed_sweep_and_a_killed_worker(address, tmp_path):
    jobs, kept = grid(K=CLASSES, marks=[str(tmp_path)], pause=[0.3]), tmp_path / "kept"
    code = (
        "from collapsetheory.sweep import sweep; from tests.jobs import solve;"
        f"sweep(solve, {jobs!r}, {str(kept)!r}, executor={address!r})"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=Path(__file__).parent.parent) as first:
        wait_for(lambda: len(list(kept.glob("[!.]*.npz"))) >= 3)
        first.kill()
    finished = {path: path.stat().st_mtime_ns for path in kept.glob("[!.]*.npz")}
    assert len(finished) < len(jobs)
    with ThreadPoolExecutor(1) as thread:
        rerun = thread.submit(sweep, solve, jobs, kept, executor=address)
        wait_for(lambda: len(list(kept.glob("[!.]*.npz"))) > len(finished))
        worker = int(next(tmp_path.glob("[0-9]*")).read_text().split()[0])
        os.kill(worker, signal.SIGKILL)
        assert not rerun.done()
        check(rerun.result(timeout=60))
    assert all(path.stat().st_mtime_ns == stamp for path, stamp in finished.items())
