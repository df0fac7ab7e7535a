"""What a worker does with a job, on whichever executor."""

import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from types import FrameType

from collapsetheory.sweep._plain import Plain, plain_copy


def run_job(
    function: Callable[..., object], arguments: Mapping[str, object], sweep_process: int
) -> Plain:
    """Call the function, with copies of the arguments and the result, which threads would share.

    Args:
        function: The sweep's function.
        arguments: The job's keyword arguments.
        sweep_process: The id of the process that waits for the result.
    """
    try:
        with _no_result_after_ctrl_c():
            return plain_copy(function(**deepcopy(arguments)))
    except Exception as error:
        if os.getpid() != sweep_process and _breaks_its_receiver(error):
            raise RuntimeError(f"{type(error).__name__}: {error}") from error
        raise


@contextmanager
def _no_result_after_ctrl_c() -> Iterator[None]:
    """A job may catch Ctrl-C and return what it has so far. That must not be kept as its result."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield  # Ctrl-C cannot reach the job, or the program has its own use for it
        return
    was_pressed = False

    def interrupt(signal_number: int, frame: FrameType | None) -> None:
        nonlocal was_pressed
        was_pressed = True
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if was_pressed:
        raise KeyboardInterrupt


def _breaks_its_receiver(error: Exception) -> bool:
    """Whether an error pickles but does not unpickle, which would take a whole pool down."""
    try:
        pickled = pickle.dumps(error)
    except Exception:  # the executor meets this while sending, and deals with it there
        return False
    try:
        pickle.loads(pickled)
    except Exception:
        return True
    return False
