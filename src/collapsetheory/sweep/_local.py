"""An executor of local processes that outlives a dead worker, and that Ctrl-C stops at once.

The standard library's pool does neither: one death fails all of its jobs, and it cannot end a job
that is running. Here each worker has a pipe of its own, on which one thread waits.
"""

import multiprocessing
import os
import pickle
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import ParamSpec, TypeVar

from threadpoolctl import threadpool_limits

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

_SPAWN = multiprocessing.get_context("spawn")  # a forked process cannot use CUDA
_GRACE_SECONDS = 1.0  # for a job that Ctrl-C has reached to write its checkpoint
_POLL_SECONDS = 0.2  # between two looks at whether a silent worker is alive


def usable_cores() -> int:
    """Return the number of cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class LocalProcesses(ThreadPoolExecutor):
    """A pool of threads, each of which passes its calls on to a process of its own.

    Use it in a ``with`` block. Leaving the block by an error ends the calls that are running.
    """

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._cores_each = max(usable_cores() // count, 1)
        self._lock = threading.Lock()
        self._workers: dict[int, _Worker] = {}  # by thread
        self._is_stopping = False

    def submit(
        self, fn: Callable[Arguments, Value], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Future[Value]:
        """Schedule a call, as every executor does."""
        call = partial(fn, *args, **kwargs)
        return super().submit(lambda: self._own_worker().run(call))

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        try:
            if error_type is not None:
                self._interrupt()
            self.shutdown()
            for worker in self._workers.values():
                worker.hang_up()
            for worker in self._workers.values():
                worker.process.join()
        finally:  # a second Ctrl-C ends up here
            self._kill_all()

    def _own_worker(self) -> "_Worker":
        """Return the calling thread's worker. One that died in a job is replaced."""
        thread = threading.get_ident()
        with self._lock:
            if self._is_stopping:
                raise BrokenProcessPool("the sweep was stopped")
            worker = self._workers.get(thread)
            if worker is not None and worker.has_started and not worker.process.is_alive():
                worker.hang_up()
                worker = None
            if worker is None:
                worker = self._workers[thread] = _Worker(self._cores_each)
            return worker

    def _interrupt(self) -> None:
        with self._lock:
            self._is_stopping = True
        deadline = time.monotonic() + _GRACE_SECONDS
        for worker in self._workers.values():
            worker.process.join(max(deadline - time.monotonic(), 0))
        self._kill_all()

    def _kill_all(self) -> None:
        for worker in list(self._workers.values()):
            worker.process.kill()


class _Worker:
    """One process, as its parent sees it.

    Attributes:
        process: The process.
        has_started: Whether it got as far as waiting for a call. If not, no other would.
    """

    def __init__(self, cores: int) -> None:
        self._pipe, far_end = _SPAWN.Pipe()
        self.process = _SPAWN.Process(target=_serve, args=(far_end, cores))
        self.has_started = False
        with far_end:
            self.process.start()

    def run(self, call: Callable[[], Value]) -> Value:
        """Return what `call` returns in the process, or raise what it raises there."""
        try:
            if not self.has_started:
                self._wait_for_a_message()
                self.has_started = self._pipe.recv()
            self._pipe.send(call)
            self._wait_for_a_message()
            outcome: Value | _Failure = self._pipe.recv()
        except (EOFError, OSError):
            raise self._death() from None
        if isinstance(outcome, _Failure):
            outcome.error.add_note(f"The worker's traceback:\n{outcome.traceback}")
            raise outcome.error
        return outcome

    def hang_up(self) -> None:
        """Close the pipe, at which an idle process ends."""
        self._pipe.close()

    def _wait_for_a_message(self) -> None:
        # A dead worker's pipe stays open for as long as a process that it forked is alive.
        while not self._pipe.poll(_POLL_SECONDS):
            if not self.process.is_alive() and not self._pipe.poll():
                raise EOFError

    def _death(self) -> BrokenProcessPool:
        self.process.join(_GRACE_SECONDS)
        self.process.kill()
        self.process.join()
        if self.has_started:
            return BrokenProcessPool(
                f"a worker died with exit code {self.process.exitcode}. A negative code is a "
                "signal, and -9 often means that memory ran out; use fewer processes"
            )
        return BrokenProcessPool(
            "a worker died as it started. Workers import the script, so it must be a file, with "
            'its sweep under `if __name__ == "__main__":`'
        )


class _Failure:
    """An error on its way from a worker. Its traceback cannot be pickled, so that goes as text."""

    def __init__(self, error: BaseException) -> None:
        self.error = error
        self.traceback = "".join(traceback.format_exception(error))


def _serve(pipe: Connection, cores: int) -> None:
    """A worker's life: answer calls until the parent hangs up or Ctrl-C is pressed."""
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _limit_threads(cores)
    with suppress(KeyboardInterrupt, EOFError, OSError):
        pipe.send(True)  # it has started
        while True:
            _answer(pipe.recv_bytes(), pipe)


def _answer(pickled_call: bytes, pipe: Connection) -> None:
    """Run one call of the parent's, and send back its result or its error."""
    try:
        call = pickle.loads(pickled_call)
        pipe.send(call())
    except (Exception, SystemExit) as error:
        failure = _Failure(error)
        try:
            pipe.send(failure)
        except Exception:  # the error cannot be pickled
            failure.error = RuntimeError(f"{type(error).__name__}: {error}")
            pipe.send(failure)


def _end_with_parent() -> None:
    """Nobody would keep the result of a sweep that was killed."""
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)


def _limit_threads(cores: int) -> None:
    """Limit the libraries that a worker has loaded and those that it will, unless the user has."""
    wanted = os.environ.setdefault("OMP_NUM_THREADS", str(cores))
    threadpool_limits(int(wanted) if wanted.isdecimal() else cores)
