"""From a batch to a row and a label for each token or pixel of each chosen layer."""

import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from collapsetheory._core.arrays import BoolArray, IntArray
from collapsetheory._core.errors import InputError
from collapsetheory.measure._input import (
    Grid,
    LabelVector,
    LayerFeatures,
    Layout,
    check_not_one_hot,
    layer_name,
    misfit_error,
    resized,
)
from collapsetheory.measure._models.batches import Batch
from collapsetheory.measure._models.heads.glances import Glance
from collapsetheory.measure._models.heads.predictions import Predicted, Predictor
from collapsetheory.measure._models.masks.clues import is_content
from collapsetheory.measure._models.masks.rules import MaskRule
from collapsetheory.measure._models.positions.placement import ClassTokens, Placement
from collapsetheory.measure._models.positions.sequences import (
    LabelledSequence,
    has_several_sequences,
)
from collapsetheory.measure._models.positions.targets import Targets
from collapsetheory.measure._models.readers.base import ForwardPass, Reader, Watch
from collapsetheory.measure._models.samples import few_samples

# Wider children of a model are its scores over a vocabulary, whose sums would take classes².
_WIDEST_DEFAULT_LAYER = 16_384


@dataclass(frozen=True, eq=False)
class _Selection:
    """The positions of a grid that count, flattened: as a mask, and as indices on a device."""

    counted: BoolArray
    indices: Tensor | None  # None if all do
    labels: LabelVector


@dataclass(frozen=True, eq=False)
class BatchPositions:
    """One batch, with a row for each position that is not padding.

    Attributes:
        layers: The rows, on the model's device.
        labels: Of each layer's rows.
        shape: Of the batch's labels.
        output: The model's.
    """

    layers: dict[str, LayerFeatures]
    labels: dict[str, LabelVector]
    shape: tuple[int, ...]
    output: object
    _tensors: Mapping[str, Tensor]
    _placements: Mapping[str, Placement]
    _selections: Mapping[str, _Selection]

    def glances(self) -> dict[str, list[Glance]]:
        """Each layer as a linear map may read it: whole, or without its class tokens."""
        return {
            name: [Glance.at(tensor), Glance.at(tensor[:, self._placements[name].tokens])]
            for name, tensor in self._tensors.items()
        }

    def predictions(self, predicted: Predicted) -> dict[str, IntArray]:
        """Bring predictions to each layer's rows, as labels are. None fit if they lie elsewhere."""
        outputs = predicted.outputs
        if outputs.shape == (math.prod(self.shape),):  # the model flattened its positions
            outputs = outputs.reshape(self.shape)
        if len(outputs) != self.shape[0] or outputs.ndim < 2:
            return {}
        place = self._placement_of(outputs.shape[1:], predicted.is_map)
        if place is None:
            return {}
        on_grid = outputs[:, place.tokens].reshape(len(outputs), *place.grid)
        return {
            name: resized(on_grid, self._placements[name].grid)[selection.counted]
            for name, selection in self._selections.items()
        }

    def _placement_of(self, positions: Grid, is_map: bool) -> Placement | None:
        for placement in self._placements.values():
            if placement.positions == positions:
                return placement
        if math.prod(positions) == 1:  # of a whole sample, or of its last token
            return None
        return Placement.of(positions, self.shape[1:], ClassTokens(), is_map=is_map)


class PositionReader(Reader):
    """Gives each position of each layer its label.

    Args:
        shift: Position t has the label at t + shift.
        has_class: Which of some labels are not ignored.
    """

    def __init__(
        self,
        model: nn.Module,
        layers: str | Iterable[str] | None,
        layout: Layout,
        masks: Mapping[str, MaskRule] | MaskRule,
        shift: int,
        has_class: Callable[[LabelVector], BoolArray],
    ) -> None:
        super().__init__(model, layers, layout, masks)
        self._shift = shift
        self._has_class = has_class
        self._widest = _WIDEST_DEFAULT_LAYER if layers is None else math.inf
        self._sequence = LabelledSequence([])
        self._axes: dict[str, int] = {}
        self._class_tokens: dict[str, ClassTokens] = {}

    def read(self, batch: Batch, watch: Watch = nullcontext) -> BatchPositions:
        """Run one batch, inside a context from `watch`. Use inside `evaluating`."""
        inputs = self._binder.bind(batch.content, labels_by_position=True)
        targets = Targets.of(
            batch.content, inputs, self._shift, has_decoder=self._binder.has_decoder
        )
        forward = self._run(batch, inputs, watch)
        if not self.names:
            self._choose(forward, targets)
            targets.warn_if_unshifted(inputs)
        self._check_layers([name for name in forward.layers if name not in self._skipped])

        shape = targets.given.shape
        tensors = {name: forward.waiting[name] for name in self.names}
        placements = {name: self._placement(name, tensors[name], shape) for name in self.names}
        self._check_length(forward, placements, shape)
        selections = self._selections(forward, targets, placements)
        layers = {}
        for name, tensor in tensors.items():
            rows = tensor[:, placements[name].tokens].flatten(0, -2)
            indices = selections[name].indices
            chosen = rows if indices is None else rows.index_select(0, indices.to(rows.device))
            layers[name] = self._features(name, chosen)
        labels = {name: selection.labels for name, selection in selections.items()}
        return BatchPositions(
            layers, labels, shape, forward.output, tensors, placements, selections
        )

    def labelled_tokens(self) -> dict[str, slice]:
        """After a batch: for each layer that has class tokens, the part of it without them."""
        return {
            layer: slice(extra.before, -extra.after or None)
            for layer, extra in self._class_tokens.items()
            if any(extra)
        }

    def has_samples_first(self, batch: Batch, predictor: Predictor, watch: Watch) -> bool:
        """Whether predictions that come through `watch` do, by a run on fewer samples."""
        few = few_samples(self._binder.bind(batch.content, labels_by_position=True))
        try:
            with watch():
                output = self._runner.run(few)
        except Exception:  # the model may have a fixed batch size, which leaves it in doubt
            return False
        return len(predictor.predicted(output).outputs) == few.size

    def _keep(self, forward: ForwardPass, layer: str, tensor: Tensor) -> None:
        if tensor.ndim <= 2:
            self._skip_without_positions(layer, tensor.shape)
            return
        if layer not in self._axes:
            self._axes[layer] = self._feature_axis(forward, layer, tensor)
        features_last = tensor.movedim(self._axes[layer], -1)
        if features_last.shape[-1] > self._widest:
            self._skipped.add(layer)
        else:
            forward.waiting[layer] = features_last.clone(memory_format=torch.contiguous_format)

    def _skip_without_positions(self, layer: str, shape: Iterable[int]) -> None:
        self._skip(
            layer,
            f"must have a position for each label, got shape {tuple(shape)}; "
            "choose a layer before the positions are pooled",
        )

    def _choose(self, forward: ForwardPass, targets: Targets) -> None:
        """On the first batch, leave out the layers that do not have the labels' positions."""
        if has_several_sequences(forward.inputs):
            self._sequence = LabelledSequence(self._probes(forward))
        labelled = targets.given.shape[1:]
        for layer, tensor in forward.waiting.items():
            positions = tuple(tensor.shape[1:-1])
            if math.prod(positions) == 1 < math.prod(labelled):
                self._skip_without_positions(layer, self._shape(layer, tensor))
            elif not self._sequence.has_layer(layer):
                self._skip(
                    layer,
                    "must have the positions of the labels, but follows another input, as an "
                    "encoder does; choose the layers of the decoder",
                )
            elif len(positions) < len(labelled):
                check_not_one_hot(targets.given)
            is_sequence = len(positions) == 1 and self._axes[layer] != 1
            pieces = forward.trial.pieces_of(positions[0]) if is_sequence else ()
            self._class_tokens[layer] = ClassTokens.among(pieces, labelled)
        if forward.layers and self._skipped.issuperset(forward.layers):
            raise InputError(
                "with spatial='positions', a layer must have the positions of the labels, of shape "
                f"{targets.given.shape}, but none of {forward.layers} has; choose others"
            )

    def _placement(self, layer: str, tensor: Tensor, labels: tuple[int, ...]) -> Placement:
        positions, is_map = tuple(tensor.shape[1:-1]), self._axes[layer] == 1
        placement = Placement.of(positions, labels[1:], self._class_tokens[layer], is_map=is_map)
        if placement is None:
            advice = "Choose other layers, or give labels of their shape, with -100 for no class"
            raise misfit_error(layer_name(layer), self._shape(layer, tensor), labels, advice)
        return placement

    def _check_length(
        self, forward: ForwardPass, placements: Mapping[str, Placement], labels: tuple[int, ...]
    ) -> None:
        """Refuse to resize a sequence of labels that is as long as nothing that the model has."""
        inputs = forward.inputs
        shapes = [x.shape[1:] for path, x in inputs.tensors.items() if is_content(inputs, path)]
        shapes += [torch.Size(placement.grid) for placement in placements.values()]
        if len(labels) == 2 and not any(labels[1] in shape for shape in shapes):
            layer = self.names[0]
            advice = "A sequence of labels must be as long as the input, or as one of the layers"
            shape = self._shape(layer, forward.waiting[layer])
            raise misfit_error(layer_name(layer), shape, labels, advice)

    def _shape(self, layer: str, features_last: Tensor) -> tuple[int, ...]:
        return tuple(features_last.movedim(-1, self._axes[layer]).shape)

    def _selections(
        self, forward: ForwardPass, targets: Targets, placements: Mapping[str, Placement]
    ) -> dict[str, _Selection]:
        """Layers with one mask and one grid share their selection, and its transfer."""
        shared: dict[tuple[str | None, Grid], _Selection] = {}
        selections = {}
        for layer, placement in placements.items():
            key = (self._rules.pattern_for(layer), placement.grid)
            if key not in shared:
                shared[key] = self._selection(forward, targets, layer, placement.grid)
            selections[layer] = shared[key]
        return selections

    def _selection(
        self, forward: ForwardPass, targets: Targets, layer: str, grid: Grid
    ) -> _Selection:
        pattern = self._rules.pattern_for(layer)
        if pattern is None:
            clues = {
                key: clue for key, clue in forward.clues.items() if self._sequence.has_clue(key)
            }
            real = targets.padding(layer, clues, self._has_class)
        else:
            shape = (len(targets.given), targets.given[0].size)
            real = self._rules.mask_of(pattern, forward.batch.original, forward.inputs, shape)
        counted = resized(targets.counted(real), grid)
        labels = resized(targets.labels, grid)
        if counted.all():
            return _Selection(counted, None, labels)
        indices = torch.from_numpy(np.flatnonzero(counted)).to(forward.waiting[layer].device)
        return _Selection(counted, indices, labels[counted])
