"""From a batch to one matrix for each chosen layer of a model."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated

from torch import Tensor, nn

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import Precision, precision_of, precision_of_pooled
from collapsetheory.measure._input import Layout, layer_name, matrix, module_of
from collapsetheory.measure._models.arguments import Binder
from collapsetheory.measure._models.axes import feature_axis
from collapsetheory.measure._models.batches import Inputs
from collapsetheory.measure._models.classifier import HeadFinder
from collapsetheory.measure._models.hooks import watching
from collapsetheory.measure._models.layers import choose_layers, plain_modules, unwrapped
from collapsetheory.measure._models.masks.clues import Clue
from collapsetheory.measure._models.masks.finder import ClueFinder
from collapsetheory.measure._models.masks.matching import MaskMatcher
from collapsetheory.measure._models.masks.probes import run_probes
from collapsetheory.measure._models.masks.rules import MaskRule, MaskRules
from collapsetheory.measure._models.pooling import Mask, position_count, rows_of
from collapsetheory.measure._models.runner import ForwardError, Runner
from collapsetheory.measure._models.samples import TrialRun, few_samples

Features = Annotated[FloatArray, "sample", "feature"]

_IF_SEQUENCE_FIRST = (
    "If the sequence comes first, build the module with batch_first=True, "
    "or pass its transposed output through an nn.Identity and choose that"
)


@dataclass
class ForwardPass:
    """What is gathered while the model runs on one batch.

    Attributes:
        trial: What is known of the layers' axes.
        batch: As the loader gave it.
        inputs: As the model takes it.
        layers: Those that gave a value, in order.
        rows: Of the layers that could be reduced at once.
        waiting: Copies of the layers whose mask may only appear later in the pass.
        needs_a_mask: Whether any layer has positions for which the user gave no mask.
    """

    trial: TrialRun
    batch: object
    inputs: Inputs
    layers: list[str] = field(default_factory=list)
    rows: dict[str, Tensor] = field(default_factory=dict)
    waiting: dict[str, Tensor] = field(default_factory=dict)
    needs_a_mask: bool = False


class Reader:
    """Runs a model on its own device, and returns the chosen layers as matrices on the host.

    Args:
        model: The model, which may be compiled or data-parallel.
        layers: Names and patterns, or None for the model's children.
        layout: How layers with positions become matrices.
        masks: The user's masks, for every layer or by name and pattern.

    Attributes:
        model: The model without its outer wrappers.
        names: The layers, in the order in which they run. Known after the first batch.
        precisions: Of each layer, as the first batch shows it.
    """

    def __init__(
        self,
        model: nn.Module,
        layers: str | Iterable[str] | None,
        layout: Layout,
        masks: Mapping[str, MaskRule] | MaskRule = None,
    ) -> None:
        if not isinstance(model, nn.Module):
            raise InputError(f"model must be a torch.nn.Module, got {type(model).__name__}")
        modules = plain_modules(model)
        self.model = unwrapped(model)
        self.names: list[str] = []
        self.precisions: dict[str, Precision] = {}
        self._layout = layout
        self._chosen = choose_layers(model, layers)
        self._rules = MaskRules(masks)
        self._binder = Binder(self.model)
        self._runner = Runner(self.model)
        self._finder = ClueFinder(modules)
        self._has_conv1d = any(isinstance(module, nn.Conv1d) for module in modules.values())
        self._trial: TrialRun | None = None
        self._matcher: MaskMatcher | None = None
        self._has_seen_padding = False
        self._skipped: set[str] = set()  # in a last batch of one, these can look like samples
        self._widths: dict[str, int] = {}

    def read(self, batch: object, heads: HeadFinder | None = None) -> dict[str, Features]:
        """Return the layers of one batch, and show the pass to `heads`. Use inside `evaluating`."""
        inputs = self._binder.bind(batch)
        try:
            return self._read(batch, inputs, heads)
        except ForwardError:
            if not self._runner.adopt_dtype(inputs):
                raise
        self._trial = None
        return self._read(batch, inputs, heads)

    def check_patterns(self, other_layers: Iterable[str] = ()) -> None:
        """After a batch, raise if an axis or a mask is for none of its layers, nor of these."""
        layers = [*self.names, *other_layers]
        self._layout.check_patterns(layers)
        self._rules.check_used(layers)

    def _read(self, batch: object, inputs: Inputs, heads: HeadFinder | None) -> dict[str, Features]:
        if self._trial is None:
            self._trial = TrialRun(self._runner, self._chosen.modules, inputs)
        forward = ForwardPass(self._trial, batch, inputs)
        with ExitStack() as hooks:
            clues = hooks.enter_context(self._finder.watching(inputs))
            hooks.enter_context(watching(self._chosen.modules, partial(self._keep, forward)))
            if heads is not None:
                hooks.enter_context(heads.watching())
            self._has_seen_padding |= bool(self._padded(clues))
            output = self._runner.run(inputs)
        if not self.names:
            self._trial.check_inputs(output)
        if forward.needs_a_mask and not self._has_seen_padding and self._padded(clues):
            self._has_seen_padding = True  # the model made a mask, too late for the layers before
            return self._read(batch, inputs, heads)

        for layer, tensor in forward.waiting.items():
            forward.rows[layer] = self._masked_rows(forward, layer, tensor, clues)
        self._check_layers(forward.layers)
        features = {name: matrix(layer_name(name), forward.rows[name]) for name in self.names}
        self._check_widths(features)
        if heads is not None:
            heads.update(features, output, inputs.size)
        return features

    def _keep(self, forward: ForwardPass, layer: str, tensor: Tensor | None) -> None:
        """Reduce or copy a layer at once: a later operation in place may overwrite it."""
        if layer in self._skipped:
            return
        if tensor is None or not self._has_samples_first(forward, layer, tensor):
            self._skip(layer, tensor, forward.inputs.size)
            return
        forward.layers.append(layer)
        if not self.names:
            self.precisions[layer] = self._precision(tensor)
        if tensor.ndim <= 2 or self._layout.spatial is None:
            forward.rows[layer] = tensor.to("cpu", copy=True)
            return

        axis = self._feature_axis(forward, layer, tensor)
        pattern = self._rules.pattern_for(layer)
        mask = None
        if pattern is not None:
            shape = (len(tensor), position_count(tensor.shape, axis))
            mask = self._rules.mask_of(pattern, forward.batch, forward.inputs, shape)
        else:
            forward.needs_a_mask = True
            if self._has_seen_padding:
                forward.waiting[layer] = tensor.clone()
                return
        forward.rows[layer] = self._rows(layer, tensor, axis, mask)

    def _precision(self, tensor: Tensor) -> Precision:
        if tensor.ndim > 2 and self._layout.spatial == "pool":
            return precision_of_pooled(precision_of(tensor), tensor[0])
        return precision_of(tensor)

    def _has_samples_first(self, forward: ForwardPass, layer: str, tensor: Tensor) -> bool:
        if tensor.shape[:1] != (forward.inputs.size,):
            return False
        return bool(self.names) or forward.trial.has_samples_first(layer, tensor)

    def _skip(self, layer: str, tensor: Tensor | None, size: int) -> None:
        self._skipped.add(layer)
        if module_of(layer) in self._chosen.required:
            got = "no dense tensor" if tensor is None else f"shape {tuple(tensor.shape)}"
            raise InputError(
                f"{layer_name(layer)} must give a tensor with the batch's {size} samples "
                f"on its first axis, got {got}, where they are not. {_IF_SEQUENCE_FIRST}"
            )

    def _feature_axis(self, forward: ForwardPass, layer: str, tensor: Tensor) -> int:
        given = self._layout.axis_of(layer)
        if given is not None:
            return given % tensor.ndim
        traced = forward.trial.traced_axis(layer)
        if self._layout.spatial == "flatten":  # the axis only serves to place a mask
            return traced or tensor.ndim - 1
        return feature_axis(layer, tensor.shape, traced, has_conv1d=self._has_conv1d)

    def _padded(self, clues: Mapping[str, Clue]) -> list[str]:
        """The clues that show padding among the positions that are used."""
        used = slice(1) if self._layout.spatial == "first" else slice(None)
        return [source for source, clue in clues.items() if not clue.real[:, used].all()]

    def _masked_rows(
        self, forward: ForwardPass, layer: str, tensor: Tensor, clues: Mapping[str, Clue]
    ) -> Tensor:
        axis = self._feature_axis(forward, layer, tensor)
        padded = self._padded(clues)
        if not padded:
            return self._rows(layer, tensor, axis, None)
        if self._matcher is None:
            takes_few = forward.trial.failure is None
            inputs = few_samples(forward.inputs) if takes_few else forward.inputs
            probes = run_probes(self._runner, self._chosen.modules, self._finder, inputs)
            self._matcher = MaskMatcher(probes)
        mask = self._matcher.mask_of(layer, tensor.shape, axis, clues, padded)
        return self._rows(layer, tensor, axis, mask)

    def _rows(self, layer: str, tensor: Tensor, axis: int, mask: Mask | None) -> Tensor:
        if mask is not None and not mask.any(1).all():
            raise InputError(
                f"every sample must have a position that is not padding, but one has none in "
                f"{layer_name(layer)}; drop it, or say which positions count with masks="
            )
        return rows_of(tensor, self._layout.spatial or "flatten", axis, mask)

    def _check_layers(self, layers: list[str]) -> None:
        for name in self._chosen.required:
            if name not in layers:
                raise InputError(
                    f"{layer_name(name)} did not run in the forward pass; "
                    f"if it only holds other modules, choose '{name}.*'"
                )
        if not layers:
            raise InputError(
                "none of the chosen layers gave a tensor with samples on its first axis. "
                + _IF_SEQUENCE_FIRST
            )
        if not self.names:
            self.names = layers
        changed = set(layers) ^ set(self.names)
        if changed:
            raise InputError(f"{layer_name(min(changed))} must run in every batch, but did not")

    def _check_widths(self, features: Mapping[str, Features]) -> None:
        for name, X in features.items():
            width = self._widths.setdefault(name, X.shape[1])
            if width != X.shape[1]:
                raise InputError(
                    f"{layer_name(name)} must have one width in every batch, got {width} and "
                    f"{X.shape[1]}; for inputs of varying size, use spatial='pool'"
                )
