"""What every module that trains shares: the choice of device, and replaying a step on a GPU."""

from collections.abc import Callable, Sequence

import torch

from collapsetheory._errors import InputError


def choose_device(device: str | torch.device | None = None) -> torch.device:
    """Return the named device, or a CUDA GPU if there is one, or the CPU."""
    if device is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        chosen = torch.device(device)
        torch.zeros(1, device=chosen).item()
    except (RuntimeError, AssertionError, ImportError, TypeError):
        raise InputError(
            f"device must be one that torch can use here, such as 'cpu', got {device!r}"
        ) from None
    return chosen


def replayable(step: Callable[[], None], state: Sequence[torch.Tensor]) -> Callable[[], None]:
    """Return `step`, captured as a CUDA graph if `state` is on a GPU.

    `step` must work in place and never read a value back to the host. `state` lists the tensors
    that carry over between calls: capture needs warm-up calls, whose effect on them is undone.
    """
    if not state[0].is_cuda:
        return step
    with torch.cuda.device(state[0].device):
        before = [tensor.clone() for tensor in state]
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(3):
                step()
        torch.cuda.current_stream().wait_stream(stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream):
            step()
        for tensor, saved in zip(state, before, strict=True):
            tensor.copy_(saved)
    return graph.replay
