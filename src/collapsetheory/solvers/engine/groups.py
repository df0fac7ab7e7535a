"""Dividing independent runs among a CPU's cores, or into what fits a GPU's memory."""

import math
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from collapsetheory._core.arrays import IntArray
from collapsetheory._core.devices import ProcessSetting, full_precision
from collapsetheory._core.errors import DeviceError
from collapsetheory.solvers.engine.cpu import Cpu
from collapsetheory.solvers.engine.gpu import Gpu
from collapsetheory.solvers.engine.machine import Array, Backend

# A CPU's group shares the Python that runs between its steps. That is negligible once one step of
# the whole group has this many multiplications, and smaller groups keep the cores evenly busy.
_GROUP_WORK = 2e7
_GROUPS_A_THREAD = 8  # which is enough for that
_GROUP_BYTES = 2**26
# Other processes size themselves from the same free memory of a GPU.
_SHARE_OF_FREE_MEMORY = 0.4
_BYTES_OF_OTHER_DEVICES = 2**30  # which do not say what is free
_SECONDS_ASLEEP = 0.1  # a thread that waits without a limit can sleep through Ctrl-C


class RunSize(NamedTuple):
    """What one run needs: the multiplications of a step, and the bytes of working memory."""

    work: float
    memory: float


class GroupJob(Protocol):
    """Takes a group of runs to their end. It should return soon once `stop` is set."""

    def __call__(self, group: IntArray, backend: Backend[Array], stop: threading.Event) -> None: ...


def in_groups(job: GroupJob, runs: IntArray, size: RunSize, device: torch.device) -> None:
    """Call `job` on groups of the runs, until all are done.

    On a CPU each core takes one group after another, so that no thread waits for another. There are
    as many threads as torch has. The calling thread only waits, so Ctrl-C finds it at once, and
    never interrupts a job in the middle of a step.
    """
    if len(runs) == 0:
        return
    stop = threading.Event()
    if device.type == "cpu":
        threads = torch.get_num_threads()
        groups = np.array_split(runs, _group_count(len(runs), size, threads))
        cpu = Cpu(threads=max(threads // len(groups), 1))
        with _single_threaded_blas:
            _in_threads(lambda group: job(group, cpu, stop), groups, threads, stop)
    else:
        most = max(_usable_bytes(device) // size.memory, 1)
        groups = np.array_split(runs, math.ceil(len(runs) / most))
        # "cuda" means the current GPU of a thread, so this thread has to say which that is.
        gpu = Gpu(torch.empty(0, device=device).device)
        with full_precision:
            _in_threads(lambda group: _on_gpu(job, group, gpu, stop), groups, 1, stop)


def _group_count(runs: int, size: RunSize, threads: int) -> int:
    for_balance = min(runs * size.work / _GROUP_WORK, _GROUPS_A_THREAD * threads)
    needed = max(for_balance, runs * size.memory / _GROUP_BYTES)
    return min(threads * math.ceil(needed / threads), runs)


def _usable_bytes(device: torch.device) -> float:
    if device.type != "cuda":
        return _BYTES_OF_OTHER_DEVICES
    free, _ = torch.cuda.mem_get_info(device)
    return _SHARE_OF_FREE_MEMORY * free


def _on_gpu(job: GroupJob, group: IntArray, gpu: Gpu, stop: threading.Event) -> None:
    """Run a group, in halves if the memory that was free has been taken meanwhile."""
    try:
        with torch.inference_mode():
            job(group, gpu, stop)
        return
    except torch.OutOfMemoryError:
        if len(group) == 1:
            raise DeviceError(
                f"{gpu.device} has too little free memory for one run; use device='cpu', or a "
                "smaller problem"
            ) from None
    # Here the error is gone, and with it the tensors of the failed attempt.
    for half in np.array_split(group, 2):
        _on_gpu(job, half, gpu, stop)


def _in_threads(
    work: Callable[[IntArray], None], groups: list[IntArray], threads: int, stop: threading.Event
) -> None:
    # Ctrl-C during a thread's start would hide it from the pool, so none works until all are known.
    all_started = threading.Event()
    pool = ThreadPoolExecutor(threads, initializer=all_started.wait)
    try:
        waiting = {pool.submit(work, group) for group in groups}
        all_started.set()
        while waiting:
            finished, waiting = wait(waiting, _SECONDS_ASLEEP, FIRST_EXCEPTION)
            for future in finished:
                future.result()
    finally:
        stop.set()
        all_started.set()
        pool.shutdown(cancel_futures=True)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()  # it takes milliseconds to find the libraries


# Each core has work of its own, so numpy's threads would only get in the way.
_single_threaded_blas = ProcessSetting(lambda: _thread_pools().limit(limits=1, user_api="blas"))
