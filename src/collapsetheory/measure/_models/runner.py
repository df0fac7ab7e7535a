"""Calling a model on its own device and in its own type, and explaining its failures."""

from functools import partial

import torch
from torch import Tensor, nn

from collapsetheory._core.devices import has_float64
from collapsetheory._core.errors import InputError
from collapsetheory.measure._models.batches import Inputs


class ForwardError(InputError, RuntimeError):
    """The model failed on a batch. The error that it raised is the cause of this one."""


class PassEnded(BaseException):
    """Ends a forward pass early. As it is no `Exception`, the model's own handlers let it by."""


class Runner:
    """Calls a model on its own device, with copies of the inputs, since it may overwrite them."""

    def __init__(self, model: nn.Module) -> None:
        self.model = model
        weights = [*model.parameters(), *model.buffers()]
        if weights and all(weight.is_meta for weight in weights):
            raise InputError("the model must have weights, but is on the device 'meta'; load them")
        devices = [weight.device for weight in weights if not weight.is_meta]
        self._device = devices[0] if devices else torch.device("cpu")
        self._has_float64 = has_float64(self._device)
        floats = [weight.dtype for weight in weights if weight.is_floating_point()]
        self._own_dtype = floats[0] if floats else None
        self._input_dtype: torch.dtype | None = None

    def adopt_dtype(self, inputs: Inputs) -> bool:
        """From now on, convert real inputs to the weights' type. Return whether that is a change.

        This is for after a failure: a model that takes its inputs as they are gets them so.
        """
        if self._own_dtype is None or self._input_dtype is not None:
            return False
        self._input_dtype = self._own_dtype
        return any(
            tensor.is_floating_point() and tensor.dtype != self._own_dtype
            for tensor in inputs.tensors.values()
        )

    def run(self, inputs: Inputs) -> object:
        """Return the model's output."""
        placed = inputs.changed(partial(self._placed, inputs)).entries
        args = [placed[name] for name in inputs.positional]
        kwargs = {name: placed[name] for name in inputs.keywords}
        try:
            return self.model(*args, **kwargs)
        except InputError:
            raise
        except Exception as error:
            advice = _advice(inputs)
            if type(error) in (RuntimeError, ValueError):  # what torch raises for bad arguments
                raise ForwardError(f"the model failed on a batch: {error}\n{advice}") from error
            error.add_note(advice)
            raise

    def _placed(self, inputs: Inputs, path: str, tensor: Tensor) -> Tensor:
        if not inputs.is_passed(path):
            return tensor
        if tensor.is_floating_point() and self._input_dtype is not None:
            tensor = tensor.to(self._input_dtype)
        if tensor.dtype == torch.float64 and not self._has_float64:
            tensor = tensor.float()
        return tensor.to(self._device, copy=True)


def _advice(inputs: Inputs) -> str:
    given = [
        f"{path} ({str(tensor.dtype).removeprefix('torch.')}, shape {tuple(tensor.shape)})"
        for path, tensor in inputs.tensors.items()
        if inputs.is_passed(path) and not tensor.is_nested
    ]
    return (
        f"It was given {', '.join(given)}. A batch must hold every argument of its forward pass, "
        "such as a decoder's 'labels' or 'decoder_input_ids', with the samples on the first axis: "
        "pass (inputs, labels), where several inputs are one tuple or dictionary"
    )
