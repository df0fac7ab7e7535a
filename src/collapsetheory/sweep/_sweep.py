"""The two public functions: `grid` lists jobs, and `sweep` runs those that are not yet kept."""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from itertools import product
from typing import Any

from collapsetheory._core.files import StrPath, output_folder
from collapsetheory.sweep._dispatch import run_and_keep
from collapsetheory.sweep._executors import ExecutorChoice, checked_executor, opened
from collapsetheory.sweep._folder import JobFolder
from collapsetheory.sweep._jobs import planned_jobs


def grid(**axes: Iterable[object]) -> list[dict[str, object]]:
    """Return one job for each combination of the values. The last axis changes fastest.

    Examples:
        >>> grid(L=[3, 4], K=[10])
        [{'L': 3, 'K': 10}, {'L': 4, 'K': 10}]
    """
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def sweep(
    function: Callable[..., object],
    jobs: Iterable[Mapping[str, object]],
    folder: StrPath,
    *,
    executor: ExecutorChoice = None,
    progress: bool = False,
) -> list[Any]:
    """Return ``[function(**job) for job in jobs]``, keeping each result in `folder`.

    A job is known by the function's name, by the state that it is bound to, and by its arguments.
    The function's code is no part of that, so use a new folder after changing what it does.

    If a job raises, kills its local worker or returns what cannot be saved, the others finish and
    are kept, and then its error is raised.

    Args:
        function: Defined at a module's top level, or a method, partial or callable object made of
            such things. It returns numbers, strings and numpy arrays, nested in lists and
            dictionaries. Tuples come back as lists, and numpy's scalars as Python's.
        jobs: Keyword arguments, of the same types as the results.
        folder: Gets one pickle-free file for each finished job.
        executor: A `concurrent.futures.Executor`, a Dask scheduler's address, or a number of
            local processes. The default is one process a core.
        progress: Show a progress bar.

    Examples:
        >>> from concurrent.futures import ThreadPoolExecutor
        >>> from statistics import median
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder, ThreadPoolExecutor() as threads:
        ...     sweep(median, grid(data=[[1, 9, 2], [4, 6]]), folder, executor=threads)
        [2, 5.0]
    """
    executor = checked_executor(executor)
    home = output_folder(folder)
    plan = planned_jobs(function, jobs, home)
    kept = JobFolder(home)

    distinct = {job.identity: job for job in plan}
    results = kept.finished(distinct.values())
    missing = [job for job in distinct.values() if job.identity not in results]
    if missing:
        with opened(executor, len(missing)) as pool:
            results |= run_and_keep(missing, pool, kept, progress=progress)

    if len(distinct) < len(plan):  # a job that is listed twice must not share its result
        return [deepcopy(results[job.identity]) for job in plan]
    return [results[job.identity] for job in plan]
