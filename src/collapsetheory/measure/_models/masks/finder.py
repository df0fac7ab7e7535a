"""Gathering the clues to padding, from a batch and from the forward pass on it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

import torch
from torch import Tensor, nn

from collapsetheory._core.arrays import IGNORED_LABEL
from collapsetheory.measure._models.arguments import configs_of, parameters_of
from collapsetheory.measure._models.batches import LABEL_KEYS, Inputs
from collapsetheory.measure._models.hooks import CallNames
from collapsetheory.measure._models.masks.clues import (
    Clue,
    Trust,
    are_token_ids,
    from_lengths,
    from_padding_index,
    from_runs,
    from_zero_vectors,
    is_content,
    is_lengths,
    is_target,
    names_a_mask,
    no_padding,
    stated_mask,
    unexplained_mask,
)
from collapsetheory.measure._models.nested import first_tensor, last_name


class ClueFinder:
    """Finds the clues in a batch, and those that the model hands to its own modules."""

    def __init__(self, modules: Mapping[str, nn.Module]) -> None:
        self._mask_takers = _mask_takers(modules)
        self._embeddings = [
            module
            for module in modules.values()
            if isinstance(module, nn.Embedding) and module.padding_idx is not None
        ]
        self._convolutions = [each for each in modules.values() if isinstance(each, nn.Conv1d)]
        configs = configs_of(modules.values())
        tokens = [getattr(config, "pad_token_id", None) for config in configs]
        self._padding_tokens = {token for token in tokens if isinstance(token, int)}
        self._padding_index: dict[str, int] = {}  # of the embedding that reads each entry
        self._channels_first: set[str] = set()  # the entries that a Conv1d reads as they are

    @contextmanager
    def watching(self, inputs: Inputs) -> Iterator[dict[str, Clue]]:
        """Yield the clues by source. The forward pass inside the context adds to them."""
        clues = self._in_batch(inputs)
        calls = CallNames()

        def before(
            name: str, module: nn.Module, args: Sequence[object], kwargs: Mapping[str, object]
        ) -> None:
            call = calls.next(name)
            arguments = dict(zip(self._mask_takers[name][1], args, strict=False)) | dict(kwargs)
            for parameter, value in arguments.items():
                real = stated_mask(parameter, value, inputs.size)
                if real is not None:
                    clues[f"the {parameter} of {call!r}"] = Clue(real, Trust.MASK)

        with ExitStack() as hooks:
            for name, (module, _) in self._mask_takers.items():
                hook = module.register_forward_pre_hook(partial(before, name), with_kwargs=True)
                hooks.enter_context(hook)
            for embedding in self._embeddings:
                note = partial(self._note_embedding, inputs, clues)
                hooks.enter_context(embedding.register_forward_pre_hook(note))
            for convolution in self._convolutions:
                note = partial(self._note_convolution, inputs, clues)
                hooks.enter_context(convolution.register_forward_pre_hook(note))
            yield clues

    def _in_batch(self, inputs: Inputs) -> dict[str, Clue]:
        clues = {}
        paths = [path for path in inputs.tensors if inputs.is_by_sample(path)]
        content = [path for path in paths if is_content(inputs, path)]
        for path in paths:
            tensor = inputs.tensors[path]
            name = last_name(path)
            real = stated_mask(name, tensor, inputs.size)
            if real is not None:
                clues[repr(path)] = Clue(real, Trust.MASK, is_final=True)
            elif name in LABEL_KEYS and are_token_ids(tensor) and IGNORED_LABEL in tensor.cpu():
                # Without a decoder, ignored labels may mark a prompt as well as padding.
                trust = Trust.LABELS if any(map(is_target, content)) else Trust.SUSPICION
                clues[repr(path)] = Clue(tensor.cpu() != IGNORED_LABEL, trust)
            elif name in LABEL_KEYS and are_token_ids(tensor) and path not in content:
                clues[repr(path)] = no_padding(tensor.shape)  # in this batch
            elif tensor.ndim >= 2 and ("mask" in name or "pad" in name):
                clues[repr(path)] = unexplained_mask(tensor.cpu())
            elif is_lengths(inputs, path):
                for sequence in content:
                    clue = from_lengths(tensor.cpu(), inputs.tensors[sequence].shape)
                    clues[f"{path!r} beside {sequence!r}"] = clue

        self._learn_padding_tokens(inputs, content, clues)
        for path in content:
            tensor = inputs.tensors[path]
            is_sequence = tensor.ndim == 3 or are_token_ids(tensor) or is_target(path)
            if is_sequence and repr(path) not in clues:
                clues[repr(path)] = self._from_content(path, tensor)
        return clues

    def _learn_padding_tokens(
        self, inputs: Inputs, content: Sequence[str], clues: Mapping[str, Clue]
    ) -> None:
        """The token that fills one masked sequence is likely to fill an unmasked one too."""
        masks = [clue.real for clue in clues.values() if clue.is_final]
        for path in content:
            tokens = inputs.tensors[path]
            for real in masks:
                if are_token_ids(tokens) and tokens.shape == real.shape:
                    filling = tokens.cpu()[~real]
                    if len(filling) > 1 and bool((filling == filling[0]).all()):
                        self._padding_tokens.add(int(filling[0]))

    def _from_content(self, path: str, sequence: Tensor) -> Clue:
        if sequence.ndim == 3:
            return from_zero_vectors(sequence.mT if path in self._channels_first else sequence)
        if not are_token_ids(sequence):
            return no_padding(sequence.shape)
        tokens = sequence.numpy(force=True)
        if path in self._padding_index:
            return from_padding_index(path, tokens, self._padding_index[path])
        return from_runs(path, tokens, self._padding_tokens)

    def _note_embedding(
        self, inputs: Inputs, clues: dict[str, Clue], embedding: nn.Embedding, args: object
    ) -> None:
        """An embedding with a `padding_idx` says what pads the entry that it reads."""
        read = first_tensor(args)
        if read is None or read.ndim != 2 or embedding.padding_idx is None:
            return
        for path, tokens in inputs.tensors.items():
            if path in self._padding_index or not is_content(inputs, path):
                continue
            if are_token_ids(tokens) and any(tokens.cpu().equal(x.cpu()) for x in (read, read.T)):
                self._padding_index[path] = embedding.padding_idx
                clues[repr(path)] = self._from_content(path, tokens)

    def _note_convolution(
        self, inputs: Inputs, clues: dict[str, Clue], convolution: nn.Module, args: object
    ) -> None:
        """An entry that a `Conv1d` reads has its positions, and any padding, on its last axis."""
        read = first_tensor(args)
        if read is None or read.ndim != 3:
            return
        for path, sequence in inputs.tensors.items():
            if path in self._channels_first or not is_content(inputs, path):
                continue
            if sequence.shape == read.shape and sequence.cpu().to(read.dtype).equal(read.cpu()):
                self._channels_first.add(path)
                clues[repr(path)] = self._from_content(path, sequence)


def _mask_takers(modules: Mapping[str, nn.Module]) -> dict[str, tuple[nn.Module, list[str]]]:
    """The inner modules that take a padding mask, each with the names of its parameters."""
    # A hook inside one of these would cost its fast path, and show the same mask again.
    closed = tuple(f"{name}." for name in modules if type(modules[name]) is nn.TransformerEncoder)
    names_by_type: dict[type, list[str]] = {}
    takers = {}
    for name, module in modules.items():
        if not name or name.startswith(closed) or isinstance(module, torch.jit.ScriptModule):
            continue
        if type(module) not in names_by_type:
            names_by_type[type(module)] = [each.name for each in parameters_of(module)]
        parameters = names_by_type[type(module)]
        if any(map(names_a_mask, parameters)):
            takers[name] = (module, parameters)
    return takers
