"""From a batch to one matrix for each chosen layer, whatever its labels are."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from typing import NamedTuple

from torch import Tensor, nn

from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import precision_of, precision_of_pooled
from collapsetheory._core.spatial import as_rows
from collapsetheory.measure._input import LayerFeatures, Layout, layer_name
from collapsetheory.measure._models.batches import Batch
from collapsetheory.measure._models.masks.clues import Clue
from collapsetheory.measure._models.masks.matching import MaskMatcher
from collapsetheory.measure._models.masks.rules import MaskRule
from collapsetheory.measure._models.pooling import Mask, position_count, rows_of
from collapsetheory.measure._models.readers.base import ForwardPass, Reader, Watch


class BatchRows(NamedTuple):
    """A batch's layers on the model's device, its number of samples, and the model's output."""

    layers: dict[str, LayerFeatures]
    size: int
    output: object


class RowReader(Reader):
    """Reduces each layer as the layout says, over the positions that are not its padding.

    `tokens` gives, for layers with class tokens, the part of the sequence that is used.
    """

    def __init__(
        self,
        model: nn.Module,
        layers: str | Iterable[str] | None,
        layout: Layout,
        masks: Mapping[str, MaskRule] | MaskRule = None,
        tokens: Mapping[str, slice] | None = None,
    ) -> None:
        super().__init__(model, layers, layout, masks)
        self._tokens = tokens or {}
        self._matcher: MaskMatcher | None = None
        self._has_seen_padding = False

    def read(self, batch: Batch, watch: Watch = nullcontext) -> BatchRows:
        """Run one batch, inside a context from `watch`. Use inside `evaluating`."""
        inputs = self._binder.bind(batch.content)
        forward = self._run(batch, inputs, watch)
        if forward.assumes_no_padding and self._padded(forward.clues):
            self._has_seen_padding = True  # the model made a mask, too late for the layers before
            forward = self._run(batch, inputs, watch)
        for layer, tensor in forward.waiting.items():
            forward.rows[layer] = self._masked_rows(forward, layer, tensor)
        self._check_layers(forward.layers)
        layers = {name: self._features(name, forward.rows[name]) for name in self.names}
        return BatchRows(layers, inputs.size, forward.output)

    def _keep(self, forward: ForwardPass, layer: str, tensor: Tensor) -> None:
        if tensor.ndim <= 2 or self._layout.spatial is None:
            forward.rows[layer] = as_rows(layer_name(layer), tensor.clone(), None, None)
            return
        if not self.names and self._layout.spatial == "pool":
            self._precisions[layer] = precision_of_pooled(precision_of(tensor), tensor[0])

        axis = self._feature_axis(forward, layer, tensor)
        pattern = self._rules.pattern_for(layer)
        mask = None
        if pattern is not None:
            shape = (len(tensor), position_count(tensor.shape, axis))
            mask = self._rules.mask_of(pattern, forward.batch.original, forward.inputs, shape)
        else:
            self._has_seen_padding = self._has_seen_padding or bool(self._padded(forward.clues))
            if self._has_seen_padding:
                forward.waiting[layer] = tensor.clone()
                return
            forward.assumes_no_padding = True
        forward.rows[layer] = self._rows(layer, tensor, axis, mask)

    def _padded(self, clues: Mapping[str, Clue]) -> list[str]:
        """The clues that show padding among the positions that are used."""
        used = slice(1) if self._layout.spatial == "first" else slice(None)
        return [source for source, clue in clues.items() if not clue.real[:, used].all()]

    def _masked_rows(self, forward: ForwardPass, layer: str, tensor: Tensor) -> Tensor:
        axis = self._feature_axis(forward, layer, tensor)
        padded = self._padded(forward.clues)
        if not padded:
            return self._rows(layer, tensor, axis, None)
        if self._matcher is None:
            self._matcher = MaskMatcher(self._probes(forward))
        mask = self._matcher.mask_of(layer, tensor.shape, axis, forward.clues, padded)
        return self._rows(layer, tensor, axis, mask)

    def _rows(self, layer: str, tensor: Tensor, axis: int, mask: Mask | None) -> Tensor:
        if mask is not None and not mask.any(1).all():
            raise InputError(
                f"every sample must have a position that is not padding, but one has none in "
                f"{layer_name(layer)}; drop it, or say which positions count with masks="
            )
        if layer in self._tokens:
            tensor = tensor[:, self._tokens[layer]]
            mask = None if mask is None else mask[:, self._tokens[layer]]
        return rows_of(tensor, self._layout.spatial or "flatten", axis, mask)
