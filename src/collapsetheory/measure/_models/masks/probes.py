"""Short runs that show which layers and which clues follow which input sequence.

A sequence is a group of entries that have to be shortened together, such as tokens and their mask.
"""

import itertools
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor, nn

from collapsetheory.measure._models.batches import Inputs
from collapsetheory.measure._models.hooks import watching
from collapsetheory.measure._models.masks.clues import is_content, is_lengths, is_target
from collapsetheory.measure._models.masks.finder import ClueFinder
from collapsetheory.measure._models.nested import last_name, tensors_in
from collapsetheory.measure._models.runner import Runner

_MOST_ENTRIES_TO_SPLIT = 6  # all their splits are tried, which takes up to 62 short runs
_KEPT_SHARE = 2 / 3  # of a shortened sequence: layers that subsample it must get shorter too


@dataclass(frozen=True)
class Probe:
    """The layers' shapes and the clues' lengths in one run, as far as it came.

    `output` is the shape of the model's logits, or else of the first tensor that it returns with
    more than one axis.
    """

    shapes: Mapping[str, torch.Size]
    lengths: Mapping[str, int]
    succeeded: bool
    output: torch.Size | None


def run_probes(
    runner: Runner, modules: Mapping[str, nn.Module], finder: ClueFinder, inputs: Inputs
) -> list[Probe]:
    """Run the model on these inputs as they are, and then with each sequence shortened in turn."""

    @cache
    def probe(paths: frozenset[str], length: int) -> Probe:
        return _probe(runner, modules, finder, _shortened(inputs, paths, length))

    whole = _probe(runner, modules, finder, inputs)
    probes = [whole]
    for length in sorted(set(whole.lengths.values()) - {1}):
        probes += [probe(paths, length) for paths in _sequences(inputs, length, probe)]
    return probes


def _sequences(
    inputs: Inputs, length: int, probe: Callable[[frozenset[str], int], Probe]
) -> list[frozenset[str]]:
    """Group the entries of this length into sequences, whose entries only shorten together."""
    paths = frozenset(path for path in inputs.tensors if _axes_to_shorten(inputs, path, length))
    content = [path for path in inputs.tensors if path in paths and is_content(inputs, path)]
    if not content:
        return []

    def separates_content(part: frozenset[str]) -> bool:
        return 0 < len(part.intersection(content)) < len(content)

    targets = frozenset(filter(is_target, paths))
    by_name = [paths - targets, targets] if separates_content(targets) else []
    if any(probe(part, length).succeeded for part in by_name):
        return by_name

    splits = []
    # A sequence of length 1 would be broadcast, so that any split would seem to work.
    if len(paths) <= _MOST_ENTRIES_TO_SPLIT and _shorter(length) > 1:
        for count in range(1, len(paths)):
            for part in map(frozenset, itertools.combinations(sorted(paths), count)):
                halves = [part, paths - part]
                is_candidate = content[0] in part and separates_content(part)
                if is_candidate and all(probe(half, length).succeeded for half in halves):
                    splits.append(halves)
    if len(splits) == 1:
        return splits[0]
    return by_name if by_name and not probe(paths, length).succeeded else [paths]


def _axes_to_shorten(inputs: Inputs, path: str, length: int) -> list[int]:
    tensor = inputs.tensors[path]
    if tensor.is_nested or tensor.is_sparse:
        return []
    start = 1 if inputs.is_by_sample(path) else 0
    axes = [axis for axis in range(start, tensor.ndim) if tensor.shape[axis] == length]
    if "mask" in last_name(path):  # it may have an axis of queries and one of keys
        return axes
    return axes[:1] if tensor.ndim <= 3 else []  # more axes are those of an image


def _shorter(length: int) -> int:
    return max(int(length * _KEPT_SHARE), 1)


def _shortened(inputs: Inputs, paths: Collection[str], length: int) -> Inputs:
    def shorten(path: str, tensor: Tensor) -> Tensor:
        if is_lengths(inputs, path) and tensor.max() <= length:
            return tensor.clamp(max=_shorter(length))
        if path in paths:
            for axis in _axes_to_shorten(inputs, path, length):
                tensor = tensor.narrow(axis, 0, _shorter(length)).contiguous()
        return tensor

    return inputs.changed(shorten)


def _probe(
    runner: Runner, modules: Mapping[str, nn.Module], finder: ClueFinder, inputs: Inputs
) -> Probe:
    shapes = {}

    def keep(layer: str, tensor: Tensor | None) -> None:
        if tensor is not None:
            shapes[layer] = tensor.shape

    succeeded = False
    output = None
    with (
        watching(modules, keep),
        finder.watching(inputs) as clues,
        torch.random.fork_rng(devices=[]),
        suppress(Exception),  # a model that needs a fixed length may fail in any way
    ):
        output = _shape_of_scores(runner.run(inputs))
        succeeded = True
    lengths = {source: clue.real.shape[1] for source, clue in clues.items()}
    return Probe(shapes, lengths, succeeded, output)


def _shape_of_scores(output: object) -> torch.Size | None:
    shapes = {path: tensor.shape for path, tensor in tensors_in(output) if tensor.ndim > 1}
    return shapes.get("logits", next(iter(shapes.values()), None))
