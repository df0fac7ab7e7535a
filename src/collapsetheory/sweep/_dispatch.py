"""Handing jobs to an executor, and keeping each result as soon as it comes back."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from functools import partial
from queue import SimpleQueue

from tqdm import tqdm

from collapsetheory.sweep._call import run_job
from collapsetheory.sweep._folder import JobFolder
from collapsetheory.sweep._jobs import Job
from collapsetheory.sweep._plain import Plain

_MOST_CHARACTERS_OF_A_JOB = 500  # in the note on an error


def run_and_keep(
    jobs: Sequence[Job], executor: Executor, folder: JobFolder, *, progress: bool
) -> dict[str, Plain]:
    """Run the jobs, keep their results in `folder`, and return them by the jobs' identities.

    A job that fails loses only itself: the first error is raised once all the others are done.
    On Ctrl-C no further job starts, and whatever has finished is kept.
    """
    with tqdm(total=len(jobs), disable=not progress) as bar:
        dispatch = _Dispatch(executor, folder, on_each_job=bar.update)
        try:
            for job in jobs:
                dispatch.submit(job)
            dispatch.wait_for_all()
        finally:
            dispatch.abandon_the_rest()
    if dispatch.errors:
        first = dispatch.errors[0]
        first.add_note(f"{len(dispatch.errors)} of {len(jobs)} jobs failed. The others are kept.")
        raise first
    return dispatch.results


class _Dispatch:
    """The jobs that are out with an executor, and the results and errors of those that are back."""

    def __init__(
        self, executor: Executor, folder: JobFolder, on_each_job: Callable[[], object]
    ) -> None:
        self.results: dict[str, Plain] = {}
        self.errors: list[BaseException] = []
        self._executor = executor
        self._folder = folder
        self._on_each_job = on_each_job
        self._capacity = _capacity(executor)
        self._out: dict[Future[Plain], Job] = {}
        self._back: SimpleQueue[Future[Plain]] = SimpleQueue()

    def submit(self, job: Job) -> None:
        """Hand over one job, and return when the executor has room for another."""
        # The executor gets one opaque call. Given the arguments, it might take some for its own
        # options (`key`, `workers`), and Dask would read others as its keys and tasks.
        call = partial(run_job, job.function, job.arguments, os.getpid())
        try:
            future = self._executor.submit(call)
        except Exception as error:  # the executor is broken, or it runs a job on the spot
            future = Future()
            future.set_exception(error)
        self._out[future] = job
        future.add_done_callback(self._back.put)
        while len(self._out) >= self._capacity or not self._back.empty():
            self._settle_next()

    def wait_for_all(self) -> None:
        """Return when every job is back."""
        while self._out:
            self._settle_next()

    def abandon_the_rest(self) -> None:
        """Cancel the jobs that have not started. Each of the others is kept if it ever finishes."""
        started = [future for future in self._out if not future.cancel()]
        for future in started:
            future.add_done_callback(self._keep_if_finished)

    def _keep_if_finished(self, future: Future[Plain]) -> None:
        if future.exception() is None:
            self._folder.keep(self._out[future], future.result())

    def _settle_next(self) -> None:
        future = self._back.get()
        job = self._out[future]
        try:
            self._folder.keep(job, future.result())
            self.results[job.identity] = future.result()
        except (Exception, SystemExit) as error:
            error.add_note(f"in the job {str(job.arguments)[:_MOST_CHARACTERS_OF_A_JOB]}")
            self.errors.append(error)
        del self._out[future]  # only now, so that a write that Ctrl-C cuts short is made again
        self._on_each_job()


def _capacity(executor: Executor) -> float:
    """How many jobs may be out at a time.

    A `ProcessPoolExecutor` cannot cancel the jobs that are next in line, and would run them after
    Ctrl-C. So it gets no more jobs than it has workers.
    """
    if isinstance(executor, ProcessPoolExecutor):
        return getattr(executor, "_max_workers", math.inf)
    return math.inf
