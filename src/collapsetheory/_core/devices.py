"""Choosing a torch device, and making it compute what the CPU does."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Protocol, TypeAlias

import torch

from collapsetheory._core.errors import InputError

# What a user may pass as `device`. None is a CUDA GPU if there is one, and else the CPU.
DeviceChoice: TypeAlias = str | torch.device | None


def choose_device(device: DeviceChoice = None, *, needs_float64: bool = True) -> torch.device:
    """Return the device to work on, or refuse it before any work is done.

    Args:
        device: The user's choice.
        needs_float64: Refuse a device without float64, such as Apple's "mps".
    """
    if device is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        chosen = torch.device(device)
        torch.zeros(1, device=chosen).item()
    except (RuntimeError, AssertionError, ImportError, TypeError):
        raise InputError(
            f"device must be one that torch can use here, such as 'cpu', got {device!r}"
        ) from None
    if needs_float64 and not has_float64(chosen):
        raise InputError(
            f"this needs a device with float64, and {str(chosen)!r} has none; use 'cpu' or 'cuda'"
        )
    return chosen


def has_float64(device: torch.device) -> bool:
    """Whether tensors on the device can be float64."""
    try:
        torch.empty(1, dtype=torch.float64, device=device)
    except (TypeError, RuntimeError):
        return False
    return True


class ProcessSetting:
    """A context that changes a setting of the whole process, and that threads may share.

    The first thread to enter makes the change, and the last to leave undoes it.
    """

    def __init__(self, change: Callable[[], AbstractContextManager[object]]) -> None:
        self._change = change
        self._lock = threading.Lock()
        self._entered = 0
        self._restore = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if self._entered == 0:
                self._restore.enter_context(self._change())
            self._entered += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._entered -= 1
            if self._entered == 0:
                self._restore.close()


class _HasPrecision(Protocol):
    fp32_precision: str


@contextmanager
def _without_tf32() -> Iterator[None]:
    # torch has older switches for whole libraries, and newer ones for each operation. Reading an
    # older one raises if the two disagree, so both are set.
    backends = torch.backends
    operations: list[_HasPrecision] = [
        backends.cuda.matmul,
        backends.cudnn.conv,  # type: ignore[attr-defined]
        backends.cudnn.rnn,  # type: ignore[list-item]
        backends.mkldnn.matmul,  # type: ignore[attr-defined]
        backends.mkldnn.conv,  # type: ignore[attr-defined]
        backends.mkldnn.rnn,  # type: ignore[attr-defined]
    ]
    precisions = [operation.fp32_precision for operation in operations]
    products, convolutions = "highest", True  # torch's defaults
    with suppress(RuntimeError):
        products = torch.get_float32_matmul_precision()
    with suppress(RuntimeError):
        convolutions = backends.cudnn.allow_tf32
    try:
        torch.set_float32_matmul_precision("highest")
        backends.cudnn.allow_tf32 = False
        for operation in operations:
            operation.fp32_precision = "ieee"
        yield
    finally:
        torch.set_float32_matmul_precision(products)
        backends.cudnn.allow_tf32 = convolutions
        for operation, precision in zip(operations, precisions, strict=True):
            operation.fp32_precision = precision


# A context in which float32 products and convolutions keep all their 24 bits. By default cuDNN
# rounds their inputs to 11 bits (TF32), and many programs ask the same of matrix products.
full_precision = ProcessSetting(_without_tf32)
