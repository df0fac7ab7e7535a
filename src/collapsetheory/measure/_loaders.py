"""What the calls on torch models share. It can be imported without torch, unlike `_models`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, TypeAlias

from collapsetheory._core.errors import InputError
from collapsetheory._core.rounding import Precision, precision_in
from collapsetheory.measure._input import LayerFeatures, layer_name

if TYPE_CHECKING:
    from collapsetheory.measure._models.classifier import HeadFinder
    from collapsetheory.measure._models.masks import MaskRule
    from collapsetheory.measure._models.reader import Reader

LayerChoice: TypeAlias = str | Iterable[str] | None
MaskChoice: TypeAlias = "Mapping[str, MaskRule] | MaskRule"


class ModelFeatures:
    """A model's layers batch by batch, in the form that the measures take.

    Args:
        reader: Runs the model.
        describe: How messages refer to a layer, given its name.
    """

    def __init__(self, reader: "Reader", describe: Callable[[str], str] = layer_name) -> None:
        self.reader = reader
        self._describe = describe
        self._precisions: dict[str, Precision] = {}

    def read(self, batch: object, heads: "HeadFinder | None" = None) -> dict[str, LayerFeatures]:
        """Run one batch. The first one settles each layer's precision."""
        layers = {}
        for name, rows in self.reader.read(batch, heads).items():
            if name not in self._precisions:
                self._precisions[name] = self.reader.precisions[name].joined(precision_in(rows))
            layers[name] = LayerFeatures(self._describe(name), rows, self._precisions[name])
        return layers


def reusable(layers: LayerChoice) -> LayerChoice:
    """Return names that can be read more than once, even if they came from a generator."""
    return list(layers) if isinstance(layers, Iterator) else layers


def check_repeatable(loader: Iterable[object], advice: str) -> None:
    """Raise if a second pass over the loader would find it empty."""
    if isinstance(loader, Iterator):
        raise InputError(f"the loader is read more than once, but got an iterator; {advice}")
