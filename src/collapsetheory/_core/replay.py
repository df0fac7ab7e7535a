"""Replaying a step on a GPU as one CUDA graph, which saves a launch for each of its operations."""

import threading
from collections.abc import Callable, Sequence
from typing import TypeAlias

import torch
from torch import Tensor

from collapsetheory._core.errors import DeviceError

Step: TypeAlias = Callable[[], None]

# A replay runs the eager step's kernels, so it may differ only where a sum's order is not fixed.
_ROUNDINGS_ALLOWED = 16
_ONE_CAPTURE_AT_A_TIME = threading.Lock()  # CUDA's rule for a process


def replayable(step: Step, state: Sequence[Tensor]) -> Step:
    """Return `step` itself, or a checked graph of it if `state` is on a CUDA GPU.

    Args:
        step: It must work in place, draw no random numbers and never read a value on the host.
        state: The tensors that carry over from one call to the next. They are left as they came.

    Raises:
        DeviceError: The graph's first replay did not give the eager step's result.
    """
    if not state[0].is_cuda:
        return step
    with _ONE_CAPTURE_AT_A_TIME, torch.cuda.device(state[0].device):
        return _CapturedStep(step, state)


class _CapturedStep:
    """A CUDA graph of a step, and the step itself.

    A graph holds addresses and not tensors. The step owns all that the graph reads, such as a
    learning rate in its closure, so it has to live as long as the graph does.
    """

    def __init__(self, step: Step, state: Sequence[Tensor]) -> None:
        self._step = step
        self._graph = torch.cuda.CUDAGraph()
        start = [tensor.clone() for tensor in state]

        # The eager step also lets the libraries set themselves up, which they cannot in a capture.
        stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            step()
        torch.cuda.current_stream().wait_stream(stream)
        expected = [tensor.clone() for tensor in state]

        # In this mode, other threads may go on using the GPU during the capture.
        with torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local"):
            step()

        _assign(state, start)
        self._graph.replay()
        _check_agreement(state, expected)
        _assign(state, start)

    def __call__(self) -> None:
        self._graph.replay()


def _assign(targets: Sequence[Tensor], sources: Sequence[Tensor]) -> None:
    for target, source in zip(targets, sources, strict=True):
        target.copy_(source)


def _check_agreement(replayed: Sequence[Tensor], eager: Sequence[Tensor]) -> None:
    verdicts = [_agrees(found, expected) for found, expected in zip(replayed, eager, strict=True)]
    if not torch.stack(verdicts).all():
        raise DeviceError(
            f"a CUDA graph on {replayed[0].device} does not repeat the step that it captured, so "
            "its results cannot be trusted. Use device='cpu', and run `collapsetheory "
            "check-device` for the details"
        )


def _agrees(found: Tensor, expected: Tensor) -> Tensor:
    """Whether all entries agree to rounding. Those of a diverged run are NaN in both."""
    if not expected.is_floating_point():
        return (found == expected).all()
    rounding = _ROUNDINGS_ALLOWED * torch.finfo(expected.dtype).eps
    return torch.isclose(found, expected, rtol=rounding, atol=0, equal_nan=True).all()
