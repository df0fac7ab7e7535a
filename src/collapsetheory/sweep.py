"""A grid of jobs on any executor. Finished jobs are kept, so a rerun does only what is missing."""

import hashlib
import json
import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from collapsetheory._core.archive import FileFormat
from collapsetheory._core.checks import whole
from collapsetheory._core.errors import InputError, require
from collapsetheory._core.files import StrPath, output_folder

_FORMAT = FileFormat("sweep job", 1)


def grid(**axes: Iterable[Any]) -> list[dict[str, Any]]:
    """Return one job for each combination of the values.

    Examples:
        >>> grid(L=[3, 4], K=[10])
        [{'L': 3, 'K': 10}, {'L': 4, 'K': 10}]
    """
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def sweep(
    function: Callable[..., Any],
    jobs: Iterable[Mapping[str, Any]],
    folder: StrPath,
    *,
    executor: Executor | str | int | None = None,
    progress: bool = False,
) -> list[Any]:
    """Return ``[function(**job) for job in jobs]``, keeping each result in `folder`.

    A job is known by the function's name and its arguments, so use a new folder after changing
    what the function does. If a job raises, the others finish and are kept, and then its error is
    raised.

    Args:
        function: Importable by the workers. It returns numbers, strings and numpy arrays, nested in
            lists and dictionaries.
        jobs: Keyword arguments that JSON can hold.
        folder: Gets one pickle-free file for each finished job.
        executor: Any `concurrent.futures.Executor`, a Dask scheduler's address, or a number of
            local processes. The default is one process a core.
        progress: Show a progress bar.
    """
    jobs = list(jobs)
    home = output_folder(folder)
    paths = [home / f"{_key(function, job)}.npz" for job in jobs]
    missing = {path: job for path, job in zip(paths, jobs, strict=True) if not path.exists()}
    if missing:
        with _opened(executor, len(missing)) as pool:
            futures = {pool.submit(function, **job): path for path, job in missing.items()}
            _collect(futures, missing, progress)
    return [_FORMAT.load(path)["result"] for path in paths]


def _key(function: Callable[..., Any], job: Mapping[str, Any]) -> str:
    name = getattr(function, "__qualname__", "<unnamed>")
    if "<" in name:
        raise InputError(f"a sweep needs a function defined at a module's top level, got {name}")
    try:
        text = json.dumps([function.__module__, name, job], sort_keys=True, default=_plain)
    except (TypeError, AttributeError):
        raise InputError(
            f"a job must hold only numbers, strings, lists and dictionaries, got {job!r}"
        ) from None
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def _plain(value: Any) -> Any:
    return value.tolist()


def _collect(futures: dict[Future, Path], jobs: Mapping[Path, Any], progress: bool) -> None:
    failure = None
    try:
        for future in tqdm(as_completed(futures), total=len(futures), disable=not progress):
            path = futures[future]
            if (error := future.exception()) is None:
                _FORMAT.save(path, {"job": jobs[path], "result": future.result()})
            elif failure is None:
                error.add_note(f"in the job {jobs[path]}")
                failure = error
    finally:
        for future in futures:
            future.cancel()
    if failure is not None:
        raise failure


@contextmanager
def _opened(executor: Executor | str | int | None, jobs: int) -> Iterator[Executor]:
    if isinstance(executor, Executor):
        yield executor
    elif isinstance(executor, str):
        require("distributed", "dask")
        from distributed import Client

        with Client(executor, set_as_default=False) as client:
            yield client.get_executor(pure=False)
    else:
        cores = os.cpu_count() or 1
        workers = min(cores if executor is None else whole("executor", executor), jobs)
        with ProcessPoolExecutor(
            workers,
            multiprocessing.get_context("spawn"),  # a forked process cannot use CUDA
            initializer=_share_cores,
            initargs=(max(cores // workers, 1),),
        ) as pool:
            yield pool


def _share_cores(threads: int) -> None:
    """Limit the libraries that a worker has loaded, and those that it will load."""
    threads = int(os.environ.setdefault("OMP_NUM_THREADS", str(threads)))
    threadpool_limits(threads)
