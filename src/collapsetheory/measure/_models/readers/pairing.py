"""Reading two models side by side, each from its own loader."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from torch.utils.data import RandomSampler, SubsetRandomSampler, WeightedRandomSampler

from collapsetheory._core.errors import InputError
from collapsetheory.measure._input import LayerFeatures, same_samples
from collapsetheory.measure._models.batches import (
    SAMPLE_NAME_KEYS,
    Batch,
    inputs_and_labels,
    labels_in,
)

_SHUFFLERS = (RandomSampler, SubsetRandomSampler, WeightedRandomSampler)
_SAME_SAMPLES = "the two loaders must give the same samples in the same order"


@dataclass
class Side:
    """One model's batches, and what has been read of them but is not yet paired.

    Attributes:
        batches: Those still to come.
        read: Gives a batch's layers on the host, and its number of samples.
        samples: How many have been read.
        layers: The rows that wait.
        marks: What tells the waiting samples apart, such as their labels, by its name.
    """

    batches: Iterator[Batch]
    read: Callable[[Batch], tuple[list[LayerFeatures], int]]
    samples: int = 0
    layers: list[LayerFeatures] = field(default_factory=list)
    marks: dict[str, list[object]] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        """The number of rows that wait."""
        return len(self.layers[0].rows) if self.layers else 0

    def fill(self) -> None:
        """Read a batch if no rows wait, and there is one."""
        batch = None if self.rows else next(self.batches, None)
        if batch is None:
            return
        self.layers, size = self.read(batch)
        same_samples({layer.name: layer.rows.shape for layer in self.layers})
        self.samples += size
        for name, marks in _marks_of(batch.content, size).items():
            self.marks.setdefault(name, []).extend(marks)

    def take(self, count: int) -> list[LayerFeatures]:
        """Hand over the first rows that wait."""
        taken = [layer._replace(rows=layer.rows[:count]) for layer in self.layers]
        self.layers = [layer._replace(rows=layer.rows[count:]) for layer in self.layers]
        return taken


def paired(
    first: Side, second: Side, loaders: Iterable[object]
) -> Iterator[tuple[list[LayerFeatures], list[LayerFeatures]]]:
    """Yield both sides' layers on the same rows, whatever the sizes of their batches."""
    is_shuffled = any(map(_shuffles, loaders))
    while True:
        first.fill()
        second.fill()
        count = min(first.rows, second.rows)
        if count == 0:
            break
        if is_shuffled and not first.marks.keys() & second.marks.keys():
            raise InputError(f"{_SAME_SAMPLES}, but one shuffles them; use shuffle=False")
        _compare_marks(first, second)
        yield first.take(count), second.take(count)
    if first.rows or second.rows or first.samples != second.samples:
        raise InputError(
            f"{_SAME_SAMPLES}, but one ended first, after {min(first.samples, second.samples):,} "
            "of them; check drop_last, and with spatial='positions' that each sample has as many "
            "positions in both"
        )


def _shuffles(loader: object) -> bool:
    samplers = [getattr(loader, "sampler", None)]
    samplers.append(getattr(getattr(loader, "batch_sampler", None), "sampler", None))
    return any(isinstance(sampler, _SHUFFLERS) for sampler in samplers)


def _compare_marks(first: Side, second: Side) -> None:
    """Compare and forget the marks that both sides have. Others are only forgotten."""
    for name in first.marks.keys() & second.marks.keys():
        ours, theirs = first.marks[name], second.marks[name]
        count = min(len(ours), len(theirs))
        for index in range(count):
            if ours[index] != theirs[index]:
                raise InputError(
                    f"{_SAME_SAMPLES}, but sample {first.samples - len(ours) + index:,} has the "
                    f"{name} {ours[index]!r} in one and {theirs[index]!r} in the other; use "
                    "shuffle=False, or if that difference is meant, leave it out with batch="
                )
        del ours[:count], theirs[:count]
    for side, other in ((first, second), (second, first)):
        side.marks = {name: marks for name, marks in side.marks.items() if name in other.marks}


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _marks_of(batch: object, size: int) -> dict[str, list[object]]:
    """The batch's classes and names, where it has one for each sample."""
    inputs, _ = inputs_and_labels(batch)
    found = [("label", labels) for labels in labels_in(batch)]
    if isinstance(inputs, Mapping):
        found += [(key, inputs[key]) for key in SAMPLE_NAME_KEYS if key in inputs]
    marks: dict[str, list[object]] = {}
    for name, value in found:
        if getattr(value, "shape", (size,)) != (size,):
            continue
        values = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(values, list | tuple) and len(values) == size and np.isscalar(values[0]):
            marks.setdefault(name, [None if _is_nan(each) else each for each in values])
    return marks
