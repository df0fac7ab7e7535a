"""From a user's batch to the rows and labels of each layer, which stay where they are."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, NamedTuple, TypeAlias, TypeGuard, cast

import numpy as np

from collapsetheory._core.arrays import BoolArray
from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import (
    DOUBLE,
    as_array,
    as_floats,
    precision_in,
    precision_of,
    precision_of_pooled,
)
from collapsetheory._core.spatial import as_rows
from collapsetheory.measure._collapse.gathering.class_index import IgnoredLabels
from collapsetheory.measure._collapse.gathering.place import HOST, Place, Placed
from collapsetheory.measure._input import (
    Labels,
    LabelVector,
    LayerFeatures,
    Layers,
    Layout,
    label_vector,
    labelled_positions,
    layer_name,
    named_layers,
    read_features,
    same_samples,
)

if TYPE_CHECKING:
    from torch import Tensor

BatchLayers: TypeAlias = Layers | Mapping[str, LayerFeatures]  # the latter are taken as they are
LayerLabels: TypeAlias = Labels | Mapping[str, Labels]  # for every layer, or by the layers' names

_INSPECTED_SAMPLES = 16  # of a layer on a device, whose values show how finely it was stored
_INSPECTED_ENTRIES = 509  # at most, from among those


class LabelledRows(NamedTuple):
    """One layer of a batch. A row whose label is ignored may hold anything."""

    features: LayerFeatures
    labels: LabelVector


class BatchReader:
    """Checks the batches of a pass, and finds the place for each layer's arithmetic."""

    def __init__(self, layout: Layout, ignored: IgnoredLabels) -> None:
        self._layout = layout
        self._ignored = ignored
        self._devices: dict[str, Place] = {}
        self._inspected: set[str] = set()

    def read(self, features: BatchLayers, labels: LayerLabels) -> dict[str, LabelledRows]:
        """Each layer by name, with a label for each of its rows."""
        values = _named(features)
        self._layout.check_patterns(values)
        by_name = _labels_by_layer(labels, list(values), self._layout)
        return {name: self._labelled(name, value, by_name[name]) for name, value in values.items()}

    def read_outside(self, features: BatchLayers) -> dict[str, LabelledRows]:
        """Each layer of some outside data, whose rows are all given the label 0."""
        layers = {}
        for name, value in _named(features).items():
            title = f"the outside data of {layer_name(name)}"
            layer = self._features(title, value, self._layout.of_layer(name), None)
            labels = np.zeros(len(layer.rows), int)
            layers[name] = LabelledRows(layer._replace(name=title), labels)
        return layers

    def place_of(self, rows: object) -> Place:
        """A tensor's device if it has float64, and otherwise the host."""
        if not _is_on_a_device(rows):
            return HOST
        from collapsetheory._core.devices import has_float64  # these two load torch
        from collapsetheory.measure._collapse.gathering.torch_device import Device

        key = str(rows.device)
        if key not in self._devices:
            self._devices[key] = Device(rows.device) if has_float64(rows.device) else HOST
        return self._devices[key]

    def _labelled(self, name: str, value: object, labels: object) -> LabelledRows:
        title, layout = layer_name(name), self._layout.of_layer(name)
        value, vector = with_row_labels(title, value, labels, layout)
        layer = self._features(title, value, layout, self._ignored.kept(vector))
        same_samples({layer.name: tuple(layer.rows.shape), "labels": vector.shape})
        return LabelledRows(layer, vector)

    def _features(
        self, name: str, value: object, layout: Layout, kept: Annotated[BoolArray, "sample"] | None
    ) -> LayerFeatures:
        if isinstance(value, LayerFeatures):
            return value
        if _is_on_a_device(value) and self.place_of(value) is not HOST:
            return self._on_device(name, value, layout, kept)
        return read_on_host(name, value, layout, kept)

    def _on_device(
        self, name: str, tensor: "Tensor", layout: Layout, kept: BoolArray | None
    ) -> LayerFeatures:
        """The values are not checked here, which would make the host wait. Their sums are."""
        if tensor.is_complex() or tensor.ndim == 0 or 0 in tensor.shape[1:]:
            raise InputError(
                f"{name} must be real numbers, with samples and features, "
                f"got shape {tuple(tensor.shape)} of {tensor.dtype}"
            )
        kept = np.ones(len(tensor), bool) if kept is None else kept
        same_samples({name: tuple(tensor.shape), "labels": kept.shape})
        if not kept.any():
            return _without_samples(name, len(kept))
        tensor = tensor.detach().to_dense()
        is_pooled = tensor.ndim > 2 and layout.spatial == "pool"
        precision = precision_of(tensor)
        if name not in self._inspected:
            self._inspected.add(name)
            entries = _some_entries(name, tensor, kept)
            precision = precision.joined(precision_in(entries))
            precision = precision_of_pooled(precision, entries) if is_pooled else precision
        if is_pooled or not tensor.is_floating_point():
            tensor = tensor.double()
        rows = as_rows(name, tensor, layout.spatial, layout.axis_of(name))
        return LayerFeatures(name, cast(Placed, rows), precision)


def with_row_labels(
    name: str, value: object, labels: object, layout: Layout
) -> tuple[object, LabelVector]:
    """A layer and a label for each row. Where positions are the samples, each becomes a row."""
    if layout.spatial == "positions" and not isinstance(value, LayerFeatures):
        return labelled_positions(name, value, labels, layout)
    return value, label_vector(labels)


def read_on_host(
    name: str, value: object, layout: Layout, kept: Annotated[BoolArray, "sample"] | None
) -> LayerFeatures:
    """Check the samples that are `kept`. The others become rows of zeros."""
    if kept is not None and not kept.any():
        same_samples({name: as_array(name, value).shape or (1,), "labels": kept.shape})
        return _without_samples(name, len(kept))
    features = read_features(name, value, layout, kept)
    if kept is None or kept.all():
        return features
    rows = np.zeros((len(kept), features.width), features.rows.dtype)
    rows[kept] = features.rows
    return features._replace(rows=rows)


def _named(features: BatchLayers) -> dict[str, object]:
    return named_layers("features", cast(Layers, features))


def _without_samples(name: str, rows: int) -> LayerFeatures:
    """A layer in a batch where no sample has a class, so that its features are never read."""
    return LayerFeatures(name, np.zeros((rows, 0)), DOUBLE)


def _some_entries(name: str, tensor: "Tensor", kept: BoolArray) -> Placed:
    """A few finite entries of the samples that count, on the host."""
    samples = tensor[np.flatnonzero(kept)[:_INSPECTED_SAMPLES].tolist()].flatten()
    entries = as_floats(name, samples[:: 1 + len(samples) // _INSPECTED_ENTRIES])
    return np.where(np.isfinite(entries), entries, 0)


def _is_on_a_device(value: object) -> "TypeGuard[Tensor]":
    torch = sys.modules.get("torch")  # whoever holds a tensor has imported it
    return torch is not None and isinstance(value, torch.Tensor) and value.device.type != "cpu"


def _labels_by_layer(labels: LayerLabels, layers: list[str], layout: Layout) -> dict[str, object]:
    if not isinstance(labels, Mapping):  # these leave their device once, for all layers
        by_position = layout.spatial == "positions"
        return dict.fromkeys(
            layers, as_array("labels", labels) if by_position else label_vector(labels)
        )
    by_name: dict[str, object] = {str(name): value for name, value in labels.items()}
    if set(by_name) != set(layers):
        raise InputError(f"labels by name must be for the layers {layers}, got {list(by_name)}")
    return by_name
