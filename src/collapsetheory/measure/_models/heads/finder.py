"""Which linear map reads which layer, and which one classifies.

Both are recognised by values, not by order: an auxiliary head may run last, and several maps may
read one layer. What is in doubt is left out, unless the user names the classifier.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import numpy as np
from torch import Tensor, nn

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import as_floats
from collapsetheory.measure._input import module_of, positions_of
from collapsetheory.measure._models.heads.calls import CallListener, LinearCall, LinearMaps
from collapsetheory.measure._models.heads.glances import TELLING_ROWS, Glance
from collapsetheory.measure._models.nested import last_name, tensors_in

Weight = Annotated[FloatArray, "output", "feature"]

# What `transformers` calls its class scores, and torchvision those of a segmenter's main head.
_SCORE_KEYS = ("logits", "out")


class Output(NamedTuple):
    """A tensor that the model returns, and the axis that may be its classes."""

    path: str
    axis: int


class Head(NamedTuple):
    """Where a model's class scores come from.

    Attributes:
        width: The number of scores.
        call: The call of the linear map that classifies, or None if that is in doubt.
        output: Where the model returns the scores, or None if they are to be taken from the call.
    """

    width: int
    call: str | None
    output: Output | None


@dataclass
class _SeenCall:
    """A call in one batch. `written` is its output, and then that output as it is upsampled."""

    weight: Callable[[], Tensor]
    read: Glance
    written: list[Glance]


@dataclass
class CallRecord(CallListener):
    """A glance at each call of one forward pass.

    Attributes:
        size: The number of samples, where only calls with a row for each sample are of interest.
        calls: By name, in order.
        widths: The numbers of outputs of all the calls.
    """

    size: int | None
    calls: dict[str, _SeenCall] = field(default_factory=dict)
    widths: set[int] = field(default_factory=set)

    def started(self) -> None:
        self.calls.clear()

    def after(self, call: LinearCall) -> None:
        width = call.written.shape[call.axis]
        self.widths.add(width)
        if call.read.numel() > 0 and (
            self.size is None or call.written.numel() == self.size * width
        ):
            read, written = Glance.at(call.read, call.axis), Glance.at(call.written, call.axis)
            self.calls[call.name] = _SeenCall(call.weight, read, [written])

    def upsampled(self, maps: Tensor, result: Tensor) -> None:
        if self.size is not None:
            return
        before = Glance.at(maps, axis=1)
        # Two heads rank alike on a blank image, so the one with these very values comes first.
        for match in (Glance.equals, Glance.ranks_like):
            sources = [
                call
                for call in self.calls.values()
                if any(match(written, before) for written in call.written)
            ]
            if len(sources) == 1:
                sources[0].written.append(Glance.at(result, axis=1))
                return


@dataclass
class _Scores:
    """An output, with the calls that have matched it in every checked batch."""

    width: int
    equal_to: list[str]
    ranked_like: list[str]
    has_the_labels_shape: bool = True

    @property
    def source(self) -> str | None:
        """The call whose output this is, as it stands or after a softmax, a scale or the like."""
        if self.equal_to:
            return self.equal_to[-1]
        return self.ranked_like[0] if len(self.ranked_like) == 1 else None


class HeadFinder:
    """Holds the calls of a model's first batches against its layers and its output.

    Args:
        model: The model.
        classifier: The name of the linear map that classifies, if the user gave one.
        by_position: Whether there are scores for each position, and not for each sample.

    Attributes:
        maps: The model's linear maps.
    """

    def __init__(self, model: nn.Module, classifier: str | None, *, by_position: bool) -> None:
        self.maps = LinearMaps(model)
        self._classifier = classifier
        self._by_position = by_position
        self._named_call = None if classifier is None else self.maps.call_named(classifier)
        self._checked_rows = 0
        self._widths_written = set(self.maps.convolved_widths) if by_position else set()
        self._call_widths: dict[str, int] = {}
        self._reading: dict[str, list[str]] = {}  # by layer, the calls that have always read it
        self._outputs: dict[Output, _Scores] = {}
        self._weights: dict[str, Weight] = {}

    @property
    def is_checking(self) -> bool:
        """Whether it needs to see more batches."""
        return self._checked_rows < TELLING_ROWS

    @property
    def final_call(self) -> str | None:
        """The model's last call of a linear map, if that only gives what the model returns."""
        last = next(reversed(self._call_widths), None)
        return last if last in [each.source for each in self._outputs.values()] else None

    def update(
        self,
        record: CallRecord,
        layers: Mapping[str, Sequence[Glance]],
        output: object,
        labels: tuple[int, ...],
    ) -> None:
        """Check one batch, given the forms in which a layer may be read, and the labels' shape."""
        if self._named_call is not None and self._named_call not in record.calls:
            raise missing_call_error(str(self._classifier))
        self._widths_written |= record.widths
        self._call_widths = {name: call.written[0].shape[1] for name, call in record.calls.items()}
        for layer, forms in layers.items():
            self._check_layer(layer, forms, record.calls)
        for path, tensor in tensors_in(output):
            for axis in self._class_axes(tensor, labels):
                scores = self._check_output(Output(path, axis), Glance.at(tensor, axis), record)
                shape = (len(tensor), *positions_of(tensor.shape, axis))
                scores.has_the_labels_shape &= shape == labels
        # Layers can agree on a blank image and on nothing else, so equal rows count once.
        self._checked_rows += max(forms[0].distinct_rows for forms in layers.values())

    def head(
        self, is_complete: Callable[[int], bool], may_be: Callable[[int], bool]
    ) -> Head | None:
        """After the first pass, return the named classifier, or one that is beyond doubt.

        Args:
            is_complete: Whether the labels are just the numbers of so many scores.
            may_be: Whether they may be some of them. A linear map must then give the scores.
        """
        if self._named_call is not None:
            width = max(self._call_widths[self._named_call], 2)  # one score tells two classes
            return Head(width, self._named_call, None)

        def fits(scores: _Scores) -> bool:
            if scores.source is not None and may_be(scores.width):
                return True
            is_written = scores.has_the_labels_shape and scores.width in self._widths_written
            return is_written and is_complete(scores.width)

        outputs = self._candidates()
        fitting = [output for output, scores in outputs.items() if fits(scores)]
        if not fitting:
            return None
        first = outputs[fitting[0]]
        # An earlier, wider head may be the true one, with classes that the data lacks.
        earlier = list(outputs.values())[: list(outputs).index(fitting[0])]
        if any(scores.width > first.width and scores.equal_to for scores in earlier):
            return None
        sources = {outputs[each].source for each in fitting}
        if len(fitting) > 1 and (len(sources) > 1 or first.source is None):  # rival heads
            return None
        # Scores by position are taken before any upsampling, at the classifier's own resolution.
        from_call = self._by_position and first.source is not None
        return Head(first.width, first.source, None if from_call else fitting[0])

    def reads_a_layer(self, head: Head) -> bool:
        """Whether the classifier's input is one of the layers."""
        return any(head.call in calls for calls in self._reading.values())

    def only_weight_reading(self, layer: str) -> Weight | None:
        """Return the weight that reads a layer, if just one does."""
        calls = self._reading.get(layer, [])
        return self._weights[calls[0]] if len(set(map(module_of, calls))) == 1 else None

    def classifier_reading(self, layer: str, head: Head) -> Weight | None:
        """Return the classifier's weight, if this layer is its input.

        The sigmoid of a single score z is the softmax of (−z/2, z/2), which gives two rows.
        """
        if head.call not in self._reading.get(layer, []):
            return None
        weight = self._weights[head.call]
        return weight if len(weight) > 1 else np.vstack([-weight, weight]) / 2

    def _check_layer(
        self, layer: str, forms: Sequence[Glance], calls: Mapping[str, _SeenCall]
    ) -> None:
        self._reading[layer] = [
            name
            for name in self._reading.get(layer, calls)
            if name in calls and any(form.is_close_to(calls[name].read) for form in forms)
        ]
        for name in self._reading[layer]:
            if name not in self._weights:
                # Read now: in training mode, a spectral norm changes when it is looked at.
                self._weights[name] = as_floats("a weight", calls[name].weight())

    def _class_axes(self, tensor: Tensor, labels: tuple[int, ...]) -> Iterable[int]:
        """The axes on which an output may have its classes."""
        if tensor.is_nested or not tensor.is_floating_point() or tensor.ndim < 2:
            return ()
        if not self._by_position:
            return (1,) if tensor.ndim == 2 and len(tensor) == labels[0] else ()
        return sorted({1, tensor.ndim - 1}) if tensor.numel() > 0 else ()

    def _check_output(self, output: Output, glance: Glance, record: CallRecord) -> _Scores:
        names = list(record.calls)
        scores = self._outputs.setdefault(output, _Scores(glance.shape[1], names, names))

        def matching(names: list[str], match: Callable[[Glance, Glance], bool]) -> list[str]:
            calls = {name: record.calls[name] for name in names if name in record.calls}
            return [
                name
                for name, call in calls.items()
                if any(match(written, glance) for written in call.written)
            ]

        scores.equal_to = matching(scores.equal_to, Glance.equals)
        scores.ranked_like = matching(scores.ranked_like, Glance.ranks_like)
        return scores

    def _candidates(self) -> dict[Output, _Scores]:
        """The outputs that may be the scores: the one that is named so, or else all."""
        paths = {output.path for output in self._outputs}
        keys = _SCORE_KEYS if self._by_position else _SCORE_KEYS[:1]
        declared = {path for path in paths if last_name(path) in keys}
        explained = {output.path for output, scores in self._outputs.items() if scores.source}
        return {
            output: scores
            for output, scores in self._outputs.items()
            if (len(declared) != 1 or output.path in declared)
            and (scores.source or output.path not in explained)  # its other axis has the classes
        }


def missing_call_error(classifier: str) -> InputError:
    """The error for a classifier that gave no scores."""
    return InputError(
        f"classifier {classifier!r} must give a score for each label and class on every batch, but "
        "did not; it has to run in evaluation mode, and on pooled features unless "
        "spatial='positions'"
    )
