"""What the calls on torch models share. It can be imported without torch, unlike `_models`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, TypeAlias

from collapsetheory._core.errors import InputError
from collapsetheory.measure._input import LayerFeatures, layer_name, matrix

if TYPE_CHECKING:
    from collapsetheory.measure._models.batches import Batch, BatchFunction
    from collapsetheory.measure._models.masks import MaskRule
    from collapsetheory.measure._models.readers.rows import RowReader

LayerChoice: TypeAlias = str | Iterable[str] | None
MaskChoice: TypeAlias = "Mapping[str, MaskRule] | MaskRule"
BatchChoice: TypeAlias = "BatchFunction[object] | None"


class ModelFeatures:
    """A model's layers batch by batch, checked and on the host, as similarity takes them.

    Args:
        reader: Runs the model.
        describe: How messages refer to a layer, given its name.
    """

    def __init__(self, reader: "RowReader", describe: Callable[[str], str] = layer_name) -> None:
        self.reader = reader
        self._describe = describe

    def read(self, batch: "Batch") -> tuple[list[LayerFeatures], int]:
        """Run one batch. Return its layers, in the order of the reader's names, and its size."""
        layers, size, _ = self.reader.read(batch)
        on_host = [
            LayerFeatures(self._describe(name), matrix(layer.name, layer.rows), layer.precision)
            for name, layer in layers.items()
        ]
        return on_host, size


def reusable(layers: LayerChoice) -> LayerChoice:
    """Return names that can be read more than once, even if they came from a generator."""
    return list(layers) if isinstance(layers, Iterator) else layers


def check_repeatable(loader: Iterable[object], advice: str) -> None:
    """Raise if a second pass over the loader would find it empty."""
    if isinstance(loader, Iterator):
        raise InputError(f"the loader is read more than once, but got an iterator; {advice}")
