"""Which mask belongs to which layer.

Equal lengths prove nothing: a decoder can be as long as its encoder, and a map can have as many
pixels as its caption has words. So each input sequence is shortened in turn, on a few samples. A
mask belongs to the layers whose length changes just as its own does.
"""

import itertools
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from collapsetheory._core.errors import InputError
from collapsetheory.measure._models.batches import Inputs
from collapsetheory.measure._models.hooks import Runner, module_of, watching
from collapsetheory.measure._models.nested import last_name
from collapsetheory.measure._models.padding import (
    Clue,
    ClueFinder,
    Trust,
    is_content,
    is_lengths,
    is_target,
)
from collapsetheory.measure._models.pooling import Mask, position_count

# The key of a batch's mask, a function from the batch to a mask, or None for no padding.
MaskRule = str | Callable[[Any], Tensor] | None
# A length in each probe, or None where the model failed before it came that far.
Lengths = tuple[int | None, ...]

_MOST_ENTRIES_TO_SPLIT = 6  # all their splits are tried, which takes up to 62 short runs
_KEPT_SHARE = 2 / 3  # of a shortened sequence: layers that subsample it must get shorter too


@dataclass(frozen=True)
class Probe:
    """The layers' shapes and the clues' lengths in one run, as far as it came."""

    shapes: Mapping[str, torch.Size]
    lengths: Mapping[str, int]
    succeeded: bool


class MaskMatcher:
    """Finds each layer's mask among a batch's clues, or refuses the layer.

    Args:
        runner: Of the model.
        modules: The chosen layers.
        finder: Of the model's clues.
        inputs: A few samples, on which the probes are run.
    """

    def __init__(
        self, runner: Runner, modules: Mapping[str, nn.Module], finder: ClueFinder, inputs: Inputs
    ) -> None:
        @cache
        def probe(paths: frozenset[str], length: int) -> Probe:
            return _probe(runner, modules, finder, _shortened(inputs, paths, length))

        self._probes = [probe(frozenset(), 0)]
        for length in sorted(set(self._probes[0].lengths.values()) - {1}):
            sequences = _sequences(inputs, length, probe)
            self._probes += [probe(paths, length) for paths in sequences]

    def mask_of(
        self,
        layer: str,
        shape: Sequence[int],
        axis: int,
        clues: Mapping[str, Clue],
        padded: Collection[str],
    ) -> Mask | None:
        """Return the mask of a layer of this shape and feature axis, or None if it needs none.

        `padded` names the clues that show padding where it matters.
        """
        if position_count(shape, axis) == 1:
            return None
        fitting = [source for source in clues if self._fits(layer, shape, axis, source, clues)]
        for first, second in itertools.permutations(fitting, 2):
            if first in padded and not _agree(self._lengths(first), self._lengths(second)):
                raise _refusal(layer, f"its positions may be those of {first} or of {second}")

        for trust in Trust:
            sources = [source for source in fitting if clues[source].trust is trust]
            showing = [source for source in sources if source in padded]
            if showing:
                return _agreed_mask(layer, showing[0], {each: clues[each] for each in sources})
            if any(clues[source].is_final for source in sources):
                return None
        for source in padded:
            if self._may_follow(layer, source):
                raise _refusal(
                    layer, f"{source} shows padding, but does not fit its shape {tuple(shape)}"
                )
        return None

    def _lengths(self, source: str) -> Lengths:
        return tuple(probe.lengths.get(source) for probe in self._probes)

    def _fits(
        self, layer: str, shape: Sequence[int], axis: int, source: str, clues: Mapping[str, Clue]
    ) -> bool:
        """Whether the layer's positions are one axis, which is as long as the clue in every run."""
        count = position_count(shape, axis)
        positions = [length for index, length in enumerate(shape) if index not in (0, axis)]
        if clues[source].real.shape[1] != count or count not in positions:
            return False
        lengths: list[int | None] = []
        for probe in self._probes:
            probed = probe.shapes.get(layer, ())
            if len(probed) != len(shape):
                lengths.append(None)
            elif probed[axis] != shape[axis]:  # its features are positions too, as in attention
                return False
            else:
                lengths.append(position_count(probed, axis))
        return _agree(tuple(lengths), self._lengths(source))

    def _may_follow(self, layer: str, source: str) -> bool:
        """False only if the layer kept its shape whenever the clue's sequence was shortened."""
        whole, *others = self._probes
        shortening = [
            each for each in others if each.lengths.get(source) != whole.lengths.get(source)
        ]
        if not shortening or layer not in whole.shapes:
            return True
        return any(probe.shapes.get(layer) != whole.shapes[layer] for probe in shortening)


class MaskRules:
    """The masks that the user gave, for every layer or by name and pattern."""

    def __init__(self, masks: Mapping[str, MaskRule] | MaskRule) -> None:
        if isinstance(masks, Mapping):
            self._rules = {str(pattern): rule for pattern, rule in masks.items()}
        else:
            self._rules = {} if masks is None else {"*": masks}
        for rule in self._rules.values():
            if not (rule is None or isinstance(rule, str) or callable(rule)):
                raise InputError(
                    "each of masks must be a key of the batch, a function of the batch, or None, "
                    f"got {type(rule).__name__}"
                )

    def pattern_for(self, layer: str) -> str | None:
        """Return the layer's own name if it has a rule, or else the first pattern that matches."""
        names = (layer, module_of(layer))
        exact = [name for name in names if name in self._rules]
        matching = [each for each in self._rules if any(fnmatchcase(name, each) for name in names)]
        return next(iter(exact + matching), None)

    def check_used(self, layers: Collection[str]) -> None:
        """Raise if a rule is for none of the layers, as a misspelt one is."""
        names = {*layers, *map(module_of, layers)}
        for pattern in self._rules:
            if pattern not in names and not any(fnmatchcase(name, pattern) for name in names):
                raise InputError(f"masks must be for layers among {list(layers)}, got {pattern!r}")

    def mask_of(
        self, pattern: str, batch: object, inputs: Inputs, shape: tuple[int, int]
    ) -> Mask | None:
        """Return a rule's mask for one batch, which must have this shape, samples × positions."""
        rule = self._rules[pattern]
        if rule is None or shape[1] == 1:
            return None
        if isinstance(rule, str) and rule not in inputs.tensors:
            raise InputError(f"a mask's key must be among {list(inputs.tensors)}, got {rule!r}")
        mask = inputs.tensors[rule] if isinstance(rule, str) else rule(batch)
        if not isinstance(mask, Tensor):
            raise InputError(
                f"the mask for {pattern!r} must be a tensor, got {type(mask).__name__}"
            )
        if mask.shape[:1] != shape[:1] or mask.numel() != math.prod(shape):
            raise InputError(
                f"the mask for {pattern!r} must be samples × positions, which is {shape}, "
                f"got {tuple(mask.shape)}; give each layer its own, as masks={{name: ...}}"
            )
        mask = mask.cpu().reshape(shape)
        if bool(((mask != 0) & (mask != 1)).any()):
            raise InputError(
                f"the mask for {pattern!r} must be 1 at real positions and 0 at padding, "
                "got other values"
            )
        return mask != 0


def _agreed_mask(layer: str, source: str, equals: Mapping[str, Clue]) -> Mask:
    """The mask of a clue, unless it is only a suspicion or one of its equals contradicts it."""
    clue = equals[source]
    if clue.trust is Trust.SUSPICION:
        raise _refusal(layer, f"{source} suggests padding, but does not say just where it is")
    for other in equals:
        if not equals[other].real.equal(clue.real):
            raise _refusal(layer, f"{source} and {other} both fit it, and they differ")
    return clue.real


def _refusal(layer: str, reason: str) -> InputError:
    return InputError(
        f"the padding of layer {layer!r} is not known: {reason}. Put an 'attention_mask' in the "
        "batch, or a 'decoder_attention_mask' for a decoder; or pass "
        f"masks={{{layer!r}: lambda batch: ...}}, true at the positions that count, or "
        f"masks={{{layer!r}: None}} if all do; or choose other layers"
    )


def _agree(first: Lengths, second: Lengths) -> bool:
    pairs = zip(first, second, strict=True)
    return all(one == other for one, other in pairs if one is not None and other is not None)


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
        if paths and is_lengths(inputs, path) and tensor.max() <= length:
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
    with (
        watching(modules, keep),
        finder.watching(inputs) as clues,
        torch.random.fork_rng(devices=[]),
        suppress(Exception),  # a model that needs a fixed length may fail in any way
    ):
        runner.run(inputs)
        succeeded = True
    lengths = {source: clue.real.shape[1] for source, clue in clues.items()}
    return Probe(shapes, lengths, succeeded)
