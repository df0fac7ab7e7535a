"""A copy of a head on the CPU, in float64 and in evaluation mode.

Only the copy is traced and run. So the head stays as it was, and outputs can be compared to many
more digits than the head's own type has.
"""

import copy
from collections.abc import Callable, Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from collapsetheory._core.errors import InputError


def replica_of(head: object) -> nn.Module:
    """Return the copy."""
    if not isinstance(head, nn.Module):
        raise InputError(
            f"head must be a torch.nn.Module, such as an nn.Sequential, got {type(head).__name__}"
        )
    if hasattr(head, "_orig_mod") or isinstance(head, torch.jit.ScriptModule):
        raise InputError("head must be a plain module, got a compiled one; pass the original")
    try:
        copies: dict[int, object] = {
            id(parameter): nn.Parameter(_widened(parameter), requires_grad=False)
            for parameter in head.parameters()
        }
        with _WideningCopies():
            replica = copy.deepcopy(head, copies)
    except (RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"head must have weights and allow a deep copy, but: {error}") from None
    _refuse_shared_memory(head)
    replica.eval()
    return replica


class _WideningCopies(TorchFunctionMode):
    """Makes ``deepcopy`` widen every other tensor. It would refuse a stored activation."""

    def __torch_function__(
        self,
        func: Callable[..., object],
        types: object,
        args: Sequence[Tensor] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:
        if func is Tensor.__deepcopy__:
            return _widened(args[0])
        return func(*args, **(kwargs or {}))


def _widened(tensor: Tensor) -> Tensor:
    on_host = tensor.detach().cpu()  # first, as some devices have no float64
    return on_host.to(torch.float64 if tensor.is_floating_point() else tensor.dtype, copy=True)


def _refuse_shared_memory(head: nn.Module) -> None:
    """Weights that were tied through ``.data`` are two parameters, and the copy unties them."""
    owners: dict[tuple[torch.device, int], str] = {}
    for name, parameter in head.named_parameters():
        if parameter.data_ptr():
            owner = owners.setdefault((parameter.device, parameter.data_ptr()), name)
            if owner != name:
                raise shared_weights_error(repr(owner), repr(name))


def shared_weights_error(first: str, second: str) -> InputError:
    """Return the refusal of two parts of a head that have the same weights."""
    return InputError(
        f"{first} and {second} have shared weights, which the theory cannot state: each of its "
        "layers has its own"
    )
