"""Running a model on a batch and watching its chosen layers: what every reader shares."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import cast

import numpy as np
from torch import Tensor, nn

from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import Precision, as_floats, precision_in, precision_of
from collapsetheory.measure._input import (
    FeatureMatrix,
    LayerFeatures,
    Layout,
    layer_name,
    module_of,
)
from collapsetheory.measure._models.arguments import Binder
from collapsetheory.measure._models.axes import feature_axis, traced_axis
from collapsetheory.measure._models.batches import Batch, Inputs
from collapsetheory.measure._models.hooks import watching
from collapsetheory.measure._models.layers import choose_layers, plain_modules, unwrapped
from collapsetheory.measure._models.masks.clues import Clue
from collapsetheory.measure._models.masks.finder import ClueFinder
from collapsetheory.measure._models.masks.probes import Probe, run_probes
from collapsetheory.measure._models.masks.rules import MaskRule, MaskRules
from collapsetheory.measure._models.runner import ForwardError, PassEnded, Runner
from collapsetheory.measure._models.samples import TrialRun, few_samples

# Gives a context for one forward pass, in which more of it is watched than its layers.
Watch = Callable[[], AbstractContextManager[object]]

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
        clues: To the padding.
        layers: Those that gave a value, in order.
        rows: Of the layers that could be reduced at once.
        waiting: Copies of the others, whose mask may only appear later in the pass.
        assumes_no_padding: Whether a layer with positions was reduced as if there were none.
        output: The model's, unless the pass was ended early.
    """

    trial: TrialRun
    batch: Batch
    inputs: Inputs
    clues: Mapping[str, Clue] = field(default_factory=dict)
    layers: list[str] = field(default_factory=list)
    rows: dict[str, Tensor] = field(default_factory=dict)
    waiting: dict[str, Tensor] = field(default_factory=dict)
    assumes_no_padding: bool = False
    output: object = None


class Reader(ABC):
    """Runs a model on its own device. A subclass says what becomes of the chosen layers.

    Args:
        model: The model, which may be compiled or data-parallel.
        layers: Names and patterns, or None for the model's children.
        layout: How layers with positions become matrices.
        masks: The user's masks, for every layer or by name and pattern.

    Attributes:
        model: The model without its outer wrappers.
        names: The layers, in the order in which they run. Known after the first batch.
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
        self._layout = layout
        self._chosen = choose_layers(model, layers)
        self._rules = MaskRules(masks)
        self._binder = Binder(self.model)
        self._runner = Runner(self.model)
        self._finder = ClueFinder(modules)
        self._has_conv1d = any(isinstance(module, nn.Conv1d) for module in modules.values())
        self._trial: TrialRun | None = None
        self._skipped: set[str] = set()  # in a last batch of one, these can look like samples
        self._latest: ForwardPass | None = None
        self._precisions: dict[str, Precision] = {}  # of the types, and then of the values too
        self._inspected: set[str] = set()
        self._widths: dict[str, int] = {}

    def check_patterns(self, other_layers: Iterable[str] = ()) -> None:
        """After a batch, raise if an axis or a mask is for none of its layers, nor of these."""
        layers = [*self.names, *other_layers]
        self._layout.check_patterns(layers)
        self._rules.check_used(layers)

    def has_every_layer(self) -> bool:
        """Whether the pass that is under way has given all the layers that earlier ones did."""
        return self._latest is not None and self._latest.layers == self.names

    @abstractmethod
    def _keep(self, forward: ForwardPass, layer: str, tensor: Tensor) -> None:
        """Reduce or copy a layer at once: a later operation in place may overwrite it."""

    def _run(self, batch: Batch, inputs: Inputs, watch: Watch) -> ForwardPass:
        """Run the model inside a context from `watch`."""
        try:
            return self._run_as_given(batch, inputs, watch)
        except ForwardError:
            if not self._runner.adopt_dtype(inputs):
                raise
        self._trial = None
        return self._run_as_given(batch, inputs, watch)

    def _run_as_given(self, batch: Batch, inputs: Inputs, watch: Watch) -> ForwardPass:
        if self._trial is None:
            self._trial = TrialRun(self._runner, self._chosen.modules, inputs)
        forward = self._latest = ForwardPass(self._trial, batch, inputs)
        with ExitStack() as hooks:
            hooks.callback(setattr, self, "_latest", None)
            forward.clues = hooks.enter_context(self._finder.watching(inputs))
            hooks.enter_context(watching(self._chosen.modules, partial(self._offer, forward)))
            with suppress(PassEnded), watch():
                forward.output = self._runner.run(inputs)
        if not self.names:
            self._trial.check_inputs(forward.output)
        return forward

    def _offer(self, forward: ForwardPass, layer: str, tensor: Tensor | None) -> None:
        if layer in self._skipped:
            return
        if tensor is None or not self._has_samples_first(forward, layer, tensor):
            got = "no dense tensor" if tensor is None else f"shape {tuple(tensor.shape)}"
            self._skip(
                layer,
                f"must give a tensor with the batch's {forward.inputs.size} samples on its first "
                f"axis, got {got}, where they are not. {_IF_SEQUENCE_FIRST}",
            )
            return
        if tensor.is_complex() or tensor.numel() == 0:
            as_floats(layer_name(layer), tensor)  # raises
        forward.layers.append(layer)
        self._precisions.setdefault(layer, precision_of(tensor))
        self._keep(forward, layer, tensor.to_dense())

    def _has_samples_first(self, forward: ForwardPass, layer: str, tensor: Tensor) -> bool:
        if tensor.shape[:1] != (forward.inputs.size,):
            return False
        return bool(self.names) or forward.trial.has_samples_first(layer, tensor)

    def _skip(self, layer: str, complaint: str) -> None:
        """Leave a layer out from now on, or refuse it if the user named it outright."""
        self._skipped.add(layer)
        if module_of(layer) in self._chosen.required:
            raise InputError(f"{layer_name(layer)} {complaint}")

    def _feature_axis(self, forward: ForwardPass, layer: str, tensor: Tensor) -> int:
        given = self._layout.axis_of(layer)
        if given is not None:
            return given % tensor.ndim
        axes = forward.trial.axes_of(layer)
        if self._layout.spatial == "flatten":  # the axis only serves to place a mask
            return traced_axis(axes) or tensor.ndim - 1
        return feature_axis(layer, tensor.shape, axes, has_conv1d=self._has_conv1d)

    def _probes(self, forward: ForwardPass) -> list[Probe]:
        takes_few = forward.trial.failure is None
        inputs = few_samples(forward.inputs) if takes_few else forward.inputs
        return run_probes(self._runner, self._chosen.modules, self._finder, inputs)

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

    def _features(self, layer: str, rows: Tensor) -> LayerFeatures:
        """A layer's rows, where they are and unchecked. Its first ones settle its precision."""
        width = self._widths.setdefault(layer, rows.shape[1])
        if width != rows.shape[1]:
            raise InputError(
                f"{layer_name(layer)} must have one width in every batch, got {width} and "
                f"{rows.shape[1]}; for inputs of varying size, use spatial='pool'"
            )
        if layer not in self._inspected and len(rows) > 0:
            self._inspected.add(layer)
            values = as_floats(layer_name(layer), rows)
            shown = precision_in(np.where(np.isfinite(values), values, 0))
            self._precisions[layer] = self._precisions[layer].joined(shown)
        if not rows.is_floating_point():
            rows = rows.cpu().double()
        return LayerFeatures(layer_name(layer), cast(FeatureMatrix, rows), self._precisions[layer])
