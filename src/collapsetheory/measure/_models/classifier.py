"""The `Linear` modules that read a model's layers, and the one that classifies.

Both are recognised by values, not by order: an auxiliary head may run last, and several modules
may read one layer. What is in doubt is left out, unless the user names the classifier.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np
import torch
from torch import Tensor, nn

from collapsetheory._core.arrays import FloatArray, IntArray
from collapsetheory._core.errors import InputError
from collapsetheory.measure._input import module_of
from collapsetheory.measure._models.hooks import CallNames
from collapsetheory.measure._models.layers import find_modules, plain_modules
from collapsetheory.measure._models.nested import first_tensor, last_name, tensors_in

Weight = Annotated[FloatArray, "output", "feature"]

_CHECKED_SAMPLES = 32  # values that agree on this many do not agree by chance
_SUGGESTED_LINEARS = 5
_POOLING_ERROR = 1e-6  # relative, between our mean over positions and the model's own in float32


@dataclass(frozen=True)
class Head:
    """Where a model's class scores come from.

    Attributes:
        rows: The score of each class that is present, in the order of the labels.
        call: The call of the `Linear` that classifies, or None if that is in doubt.
        path: Where the scores are in the model's output, or None if they are the call's own.
    """

    rows: list[int]
    call: str | None
    path: str | None


@dataclass(frozen=True)
class LinearCall:
    """What one call of a `Linear` read and wrote, on the host."""

    module: nn.Linear
    read: Tensor
    written: Tensor


class HeadFinder:
    """Watches a model's `Linear` modules while a `Reader` runs it.

    Args:
        model: The model.
        classifier: The name of the `Linear` that classifies, if the user gave one.
    """

    def __init__(self, model: nn.Module, classifier: str | None) -> None:
        self._linears: dict[nn.Linear, str] = {}
        for name, module in plain_modules(model).items():
            if isinstance(module, nn.Linear):
                self._linears.setdefault(module, name)
        self._classifier = classifier
        self._named_call = None if classifier is None else self._call_named(model, classifier)
        self._checked = 0
        self._widths_written: set[int] = set()
        self._output_widths: dict[str, int] = {}
        # The calls that have held up on every checked batch, by layer or by path in the output.
        self._reading: dict[str, list[str]] = {}
        self._equal_to: dict[str, list[str]] = {}
        self._ranked_like: dict[str, list[str]] = {}
        self._weights: dict[str, Weight] = {}
        # Of the latest batch.
        self._calls: dict[str, LinearCall] = {}
        self._outputs: dict[str, Tensor] = {}

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Record the calls of one forward pass."""
        self._calls = {}
        calls = CallNames()
        with ExitStack() as hooks:
            for module, name in self._linears.items():
                is_named = self._named_call is not None and module_of(self._named_call) == name
                if is_named or self._checked < _CHECKED_SAMPLES:
                    record = partial(self._record, calls, name)
                    hooks.enter_context(module.register_forward_hook(record, with_kwargs=True))
            yield

    def update(self, features: Mapping[str, FloatArray], output: object, size: int) -> None:
        """Hold the recorded calls against the layers and the output of a batch of this size."""
        self._calls = {name: call for name, call in self._calls.items() if len(call.read) == size}
        self._outputs = {
            path: tensor
            for path, tensor in tensors_in(output)
            if tensor.ndim == 2 and tensor.size(0) == size and tensor.is_floating_point()
        }
        if self._named_call is not None and self._named_call not in self._calls:
            raise InputError(
                f"classifier {self._classifier!r} must give samples × classes on every batch, "
                "but did not; it has to run in evaluation mode, on pooled features"
            )
        if self._checked < _CHECKED_SAMPLES:
            self._check_layers(features)
            self._check_outputs()
            self._checked += size

    def head(self, K: int, rows_among: Callable[[int], list[int] | None]) -> Head | None:
        """After the first pass, return the named classifier, or one that is beyond doubt.

        Args:
            K: The number of classes among the labels.
            rows_among: Given a number of outputs, each class's own, or None if the labels are
                not numbers of outputs.
        """
        if self._named_call is not None:
            outputs = self._calls[self._named_call].written.shape[1]
            rows = rows_among(outputs)
            if rows is None:
                raise InputError(
                    f"labels must be numbers of the outputs of classifier {self._classifier!r}, "
                    f"from 0 to {outputs - 1}, got others; renumber them"
                )
            return Head(rows, self._named_call, None)

        rows = rows_among(K)
        paths = self._paths_of_scores(K)
        if rows is None or not paths:
            return None
        sources = {self._source_of(path) for path in paths}
        if len(paths) > 1 and (len(sources) > 1 or None in sources):
            return None
        return Head(rows, sources.pop(), paths[0])

    def predictions(self, head: Head) -> Annotated[IntArray, "sample"]:
        """Return the latest batch's predicted classes by index, with -1 for one without samples."""
        if head.path is None:
            scores = self._calls[str(head.call)].written
        elif head.path in self._outputs:
            scores = self._outputs[head.path].cpu()
        else:
            raise InputError("the model must return its class scores for every batch, but did not")
        if scores.isnan().any():
            raise InputError("the model's output must be numbers, got nan; did training diverge?")
        class_of_output = np.full(scores.shape[1], -1)
        class_of_output[head.rows] = np.arange(len(head.rows))
        return np.take(class_of_output, scores.argmax(1).numpy(force=True))

    def weight_reading(self, layer: str, head: Head | None) -> Weight | None:
        """Return the weight that reads a layer: the classifier's, or that of its only reader."""
        calls = self._reading.get(layer, [])
        if head is not None and head.call in calls:
            return self._weights[str(head.call)]
        if len({module_of(call) for call in calls}) == 1:
            return self._weights[calls[0]]
        return None

    def classifier_reading(self, layer: str, head: Head | None) -> Weight | None:
        """Return the classifier's row for each class, if this layer is its input."""
        if head is None or head.call not in self._reading.get(layer, []):
            return None
        return self._weights[str(head.call)][head.rows]

    def _paths_of_scores(self, K: int) -> list[str]:
        """The tensors in the model's output that may be its scores for K classes."""
        widths = self._output_widths
        declared = [path for path in widths if last_name(path) == "logits"]
        paths = declared if len(declared) == 1 else list(widths)
        scores = [path for path in paths if widths[path] == K]
        if not scores or K not in self._widths_written:
            return []
        # An earlier, wider head may be the true one, with classes that the data lacks.
        earlier = paths[: paths.index(scores[0])]
        if any(widths[path] > K and self._equal_to.get(path) for path in earlier):
            return []
        return scores

    def _call_named(self, model: nn.Module, classifier: str) -> str:
        if not isinstance(classifier, str):
            raise InputError(
                f"classifier must be the name of a Linear, got {type(classifier).__name__}"
            )
        name = module_of(classifier)
        modules = list(find_modules(model, name).values())
        if len(modules) != 1 or not isinstance(modules[0], nn.Linear):
            last = list(self._linears.values())[-_SUGGESTED_LINEARS:]
            raise InputError(
                f"classifier must name one Linear, got {classifier!r}; "
                f"the model's last ones are {last}"
            )
        return self._linears[modules[0]] + classifier.removeprefix(name)

    def _record(
        self,
        calls: CallNames,
        name: str,
        module: nn.Linear,
        args: object,
        kwargs: object,
        output: object,
    ) -> None:
        call = calls.next(name)
        self._widths_written.add(module.out_features)
        read = first_tensor([args, kwargs])
        if read is not None and isinstance(output, Tensor) and read.ndim == output.ndim == 2:
            self._calls[call] = LinearCall(
                module, read.to("cpu", copy=True), output.to("cpu", copy=True)
            )

    def _check_layers(self, features: Mapping[str, FloatArray]) -> None:
        inputs = {name: call.read.double().numpy(force=True) for name, call in self._calls.items()}
        for layer, X in features.items():
            self._reading[layer] = [
                name
                for name in self._reading.get(layer, self._calls)
                if name in inputs and _same_values(X, inputs[name], self._calls[name].read.dtype)
            ]
            for name in self._reading[layer]:
                if name not in self._weights:
                    # Read now: in training mode, a spectral norm changes when it is looked at.
                    weight = self._calls[name].module.weight
                    self._weights[name] = weight.detach().cpu().double().numpy(force=True)

    def _check_outputs(self) -> None:
        for path, output in self._outputs.items():
            self._output_widths[path] = output.shape[1]
            alike = {
                name: call.written
                for name, call in self._calls.items()
                if call.written.shape == output.shape
            }
            scores = output.cpu()
            self._equal_to[path] = [
                name
                for name in self._equal_to.get(path, alike)
                if name in alike and alike[name].to(scores.dtype).equal(scores)
            ]
            self._ranked_like[path] = [
                name
                for name in self._ranked_like.get(path, alike)
                if name in alike and _keeps_order(alike[name], scores)
            ]

    def _source_of(self, path: str) -> str | None:
        """The call whose output this is, as it stands or after a softmax, a scale or the like."""
        if self._equal_to[path]:
            return self._equal_to[path][-1]
        ranked = self._ranked_like[path]
        return ranked[0] if len(ranked) == 1 else None


def _same_values(layer: FloatArray, read: FloatArray, dtype: torch.dtype) -> bool:
    if layer.shape != read.shape:
        return False
    tolerance = max(torch.finfo(dtype).eps, _POOLING_ERROR) * np.abs(read).max()
    first_sample_agrees = np.abs(layer[0] - read[0]).max() <= tolerance  # a quick way out
    return bool(first_sample_agrees and np.abs(layer - read).max() <= tolerance)


def _keeps_order(written: Tensor, scores: Tensor) -> bool:
    """Whether, for each sample, a larger entry of `written` never has a smaller score."""
    ordered = scores.gather(1, written.argsort(1))
    return bool((ordered[:, 1:] >= ordered[:, :-1]).all())
