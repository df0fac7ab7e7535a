"""A trial run that shows which layers have the samples on their first axis.

An axis can have the batch's length by coincidence, as that of a sequence does in a square batch.
On another number of samples, only the true one changes. The same run traces the features' axes.
"""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack

import torch
from torch import Tensor, nn

from collapsetheory._core.errors import InputError
from collapsetheory.measure._models.axes import Axes, AxisTracer
from collapsetheory.measure._models.batches import Inputs
from collapsetheory.measure._models.hooks import watching
from collapsetheory.measure._models.nested import first_tensor
from collapsetheory.measure._models.runner import Runner


def few_samples(inputs: Inputs) -> Inputs:
    """Return two samples of a batch, or three if it has two: few, and not as many as it has."""
    count = 3 if inputs.size == 2 else 2

    def cut(path: str, tensor: Tensor) -> Tensor:
        if not inputs.is_by_sample(path):
            return tensor
        return tensor[torch.arange(count, device=tensor.device) % inputs.size]

    return inputs.changed(cut)


def is_sequence_first(module: nn.Module) -> bool:
    """Whether this is one of torch's sequence modules, with the samples on its second axis."""
    return isinstance(module, nn.RNNBase | nn.MultiheadAttention) and not module.batch_first


class TrialRun:
    """What a run on a few samples of the first batch showed.

    Attributes:
        failure: The model's error, if it did not run on them: it may have a fixed batch size.
    """

    def __init__(self, runner: Runner, modules: Mapping[str, nn.Module], inputs: Inputs) -> None:
        few = few_samples(inputs)
        self._size = inputs.size
        self._count = few.size
        self._shapes: dict[str, torch.Size] = {}
        self._axes: dict[str, Axes] = {}
        self._joined: dict[int, tuple[int, ...]] = {}
        self._output: Tensor | None = None
        self._cut_a_sequence = False
        self.failure = self._run(runner, modules, few)
        if self.failure is not None:
            self._run(runner, modules, inputs)  # for the axes alone

    def has_samples_first(self, layer: str, tensor: Tensor) -> bool:
        """Whether the first axis of a layer's tensor, as long as the batch, holds the samples."""
        if self.failure is None and layer in self._shapes:
            return self._shapes[layer][:1] == (self._count,)
        if tensor.ndim > 2 and self._size > 1 and self._size in tensor.shape[1:]:
            raise InputError(
                f"layer {layer!r} has shape {tuple(tensor.shape)}, and did not run on "
                f"{self._count} samples to show which axis holds them; "
                "use a batch size unlike its other axes"
            ) from self.failure
        return True

    def axes_of(self, layer: str) -> Axes:
        """Return what the model's operations show of a layer's axes, or none if it did not run."""
        return self._axes.get(layer, ())

    def pieces_of(self, length: int) -> tuple[int, ...]:
        """Return the lengths of the pieces that the model joined to so many tokens, if it did."""
        return self._joined.get(length, ())

    def check_inputs(self, output: object) -> None:
        """Raise if the inputs' first axis does not hold the samples, given the batch's output."""
        whole = first_tensor(output)
        few = self._output if self.failure is None else None
        unchanged = False
        if whole is not None and few is not None and not (whole.is_nested or few.is_nested):
            unchanged = whole.shape == few.shape and whole.shape[:1] == (self._size,)
        if unchanged or self._cut_a_sequence:
            raise InputError(
                "the inputs must have their samples on the first axis, but the model reads them "
                "from another; transpose inside the model, or build it with batch_first=True"
            )

    def _run(
        self, runner: Runner, modules: Mapping[str, nn.Module], inputs: Inputs
    ) -> Exception | None:
        tracer = AxisTracer()
        self._joined = tracer.joined

        def keep(layer: str, tensor: Tensor | None) -> None:
            self._shapes[layer] = torch.Size() if tensor is None else tensor.shape
            if tensor is not None:
                self._axes[layer] = tracer.axes_of(tensor)

        with watching(modules, keep), ExitStack() as hooks, torch.random.fork_rng(devices=[]):
            for module in runner.model.modules():
                if is_sequence_first(module):
                    hooks.enter_context(module.register_forward_pre_hook(self._note_sequence))
            try:
                with tracer:
                    self._output = first_tensor(runner.run(inputs))
            except Exception as error:  # the run on the whole batch raises any fault of its own
                return error
        return None

    def _note_sequence(self, module: nn.Module, args: Sequence[object]) -> None:
        """Notice a sequence-first module whose sequence was cut, and not its batch."""
        sequence = args[0] if args else None
        if not isinstance(sequence, Tensor) or sequence.ndim != 3:
            return
        if sequence.shape[:2] == (self._count, self._size):
            self._cut_a_sequence = True
