"""From a user's choice of `executor` to one that is open."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from numbers import Real
from typing import TypeAlias

from collapsetheory._core.checks import shown, whole
from collapsetheory._core.errors import InputError, require
from collapsetheory.sweep._local import LocalProcesses, usable_cores

# An executor, a Dask scheduler's address, or a number of local processes. None is one a core.
ExecutorChoice: TypeAlias = Executor | str | int | None


def checked_executor(choice: object) -> Executor | str | int:
    """Return the user's choice, with the default filled in."""
    if choice is None:
        return usable_cores()
    if isinstance(choice, Executor | str):
        return choice
    if isinstance(choice, Real):
        return whole("executor", choice)
    raise InputError(
        "executor must be a concurrent.futures.Executor, a Dask scheduler's address or a number "
        f"of processes, got {shown(choice)}"
    )


@contextmanager
def opened(choice: Executor | str | int, jobs: int) -> Iterator[Executor]:
    """Yield an executor for this many jobs. The user's own stays open, and any other is closed."""
    if isinstance(choice, Executor):
        yield choice
    elif isinstance(choice, str):
        require("distributed", "dask")
        from distributed import Client

        with Client(choice, set_as_default=False) as client:  # type: ignore[no-untyped-call]
            yield client.get_executor(pure=False)
    else:
        with LocalProcesses(min(choice, jobs)) as processes:
            yield processes
