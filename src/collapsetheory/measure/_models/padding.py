"""The signs that a batch is padded: masks, ignored labels, padding tokens and lengths."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from enum import IntEnum
from functools import partial

import torch
from torch import Tensor, nn

from collapsetheory.measure._input import IGNORED_LABEL
from collapsetheory.measure._models.batches import LABEL_KEYS, Inputs, parameters_of
from collapsetheory.measure._models.hooks import CallNames
from collapsetheory.measure._models.nested import first_tensor, last_name
from collapsetheory.measure._models.pooling import Mask

_ATTENTION_MASKS = ("attention_mask", "decoder_attention_mask", "encoder_attention_mask")
_TARGET_PREFIXES = ("dec", "tgt", "trg", "target")
_SIDE_INPUT_WORDS = ("mask", "pad", "type", "position", "segment")
_TELLING_PADDING = 8  # this many copies of a token, all at the ends of rows, are no coincidence


class Trust(IntEnum):
    """How well a clue shows the padding. The first kind that shows any decides."""

    MASK = 1
    LABELS = 2
    PADDING_INDEX = 3
    SUSPICION = 4  # enough to refuse a layer, and not to pool it


@dataclass(frozen=True, eq=False)
class Clue:
    """What one thing says about the positions of a sequence.

    Attributes:
        real: The positions that it does not take for padding, on the host.
        trust: What kind of thing it is.
        is_final: Whether it is also believed when it shows no padding.
    """

    real: Mask
    trust: Trust
    is_final: bool = False


def is_target(path: str) -> bool:
    """Whether an entry's name puts it on the decoder's side."""
    name = last_name(path)
    return name in LABEL_KEYS or name.startswith(_TARGET_PREFIXES)


def is_content(inputs: Inputs, path: str) -> bool:
    """Whether an entry could be a sequence that the model reads, and not a note on one."""
    if not inputs.is_passed(path) or not inputs.is_by_sample(path):
        return False
    tensor = inputs.tensors[path]
    is_note = any(word in last_name(path) for word in _SIDE_INPUT_WORDS)
    return tensor.ndim in (2, 3) and tensor.dtype != torch.bool and not is_note


def is_lengths(inputs: Inputs, path: str) -> bool:
    """Whether an entry gives the length of each sample's sequence."""
    return "len" in last_name(path) and inputs.is_by_sample(path) and inputs.tensors[path].ndim == 1


class ClueFinder:
    """Finds the clues in a batch, and those that the model hands to its own modules."""

    def __init__(self, modules: Mapping[str, nn.Module]) -> None:
        self._mask_takers = _mask_takers(modules)
        self._embeddings = [
            module
            for module in modules.values()
            if isinstance(module, nn.Embedding) and module.padding_idx is not None
        ]
        configs = [getattr(module, "config", None) for module in modules.values()]
        tokens = [getattr(config, "pad_token_id", None) for config in configs]
        self._padding_tokens = {token for token in tokens if isinstance(token, int)}
        self._padding_index: dict[str, int] = {}  # of the embedding that reads each entry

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
                real = _stated_mask(parameter, value, inputs.size)
                if real is not None:
                    clues[f"the {parameter} of {call!r}"] = Clue(real, Trust.MASK)

        with ExitStack() as hooks:
            for name, (module, _) in self._mask_takers.items():
                hook = module.register_forward_pre_hook(partial(before, name), with_kwargs=True)
                hooks.enter_context(hook)
            for embedding in self._embeddings:
                note = partial(self._note_embedding, inputs, clues)
                hooks.enter_context(embedding.register_forward_pre_hook(note))
            yield clues

    def _in_batch(self, inputs: Inputs) -> dict[str, Clue]:
        clues = {}
        paths = [path for path in inputs.tensors if inputs.is_by_sample(path)]
        content = [path for path in paths if is_content(inputs, path)]
        for path in paths:
            tensor = inputs.tensors[path]
            name = last_name(path)
            real = _stated_mask(name, tensor, inputs.size)
            if real is not None:
                clues[repr(path)] = Clue(real, Trust.MASK, is_final=True)
            elif name in LABEL_KEYS and _are_tokens(tensor) and IGNORED_LABEL in tensor.cpu():
                # Without a decoder, ignored labels may mark a prompt as well as padding.
                trust = Trust.LABELS if any(map(is_target, content)) else Trust.SUSPICION
                clues[repr(path)] = Clue(tensor.cpu() != IGNORED_LABEL, trust)
            elif name in LABEL_KEYS and _are_tokens(tensor) and path not in content:
                clues[repr(path)] = _no_padding(tensor.shape)  # in this batch
            elif tensor.ndim >= 2 and ("mask" in name or "pad" in name):
                clues[repr(path)] = _unexplained_mask(tensor.cpu())
            elif is_lengths(inputs, path):
                for sequence in content:
                    clue = _from_lengths(tensor.cpu(), inputs.tensors[sequence].shape)
                    clues[f"{path!r} beside {sequence!r}"] = clue

        self._learn_padding_tokens(inputs, content, clues)
        for path in content:
            if _are_tokens(inputs.tensors[path]) or is_target(path):
                clues.setdefault(repr(path), self._from_content(path, inputs.tensors[path]))
        return clues

    def _learn_padding_tokens(
        self, inputs: Inputs, content: Sequence[str], clues: Mapping[str, Clue]
    ) -> None:
        """The token that fills one masked sequence is likely to fill an unmasked one too."""
        masks = [clue.real for clue in clues.values() if clue.is_final]
        for path in content:
            tokens = inputs.tensors[path]
            for real in masks:
                if _are_tokens(tokens) and tokens.shape == real.shape:
                    filling = tokens.cpu()[~real]
                    if len(filling) > 1 and bool((filling == filling[0]).all()):
                        self._padding_tokens.add(int(filling[0]))

    def _from_content(self, path: str, sequence: Tensor) -> Clue:
        if not _are_tokens(sequence):
            return _no_padding(sequence.shape)
        tokens = sequence.cpu()
        if path in self._padding_index:
            real = tokens != self._padding_index[path]
            # A decoder's inputs are shifted, and may start with the padding token.
            is_shifted = last_name(path) == "decoder_input_ids" or not real[:, 0].any()
            if not (is_target(path) and is_shifted):
                return Clue(real, Trust.PADDING_INDEX)
            real[:, 0] = True
            return Clue(real, Trust.SUSPICION)

        commonest_ends = {int(tokens[:, end].mode().values) for end in (0, -1)}
        for token in sorted(self._padding_tokens | commonest_ends):
            filled = tokens == token
            if is_target(path):
                filled[:, 0] = False
            repeats = bool((filled[:, 1:] & filled[:, :-1]).any())
            is_telling = repeats and int(filled.sum()) >= _TELLING_PADDING
            if _only_at_ends(filled) and (is_telling or token in self._padding_tokens):
                return Clue(~filled, Trust.SUSPICION)
        return _no_padding(sequence.shape)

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
            if _are_tokens(tokens) and any(tokens.cpu().equal(x.cpu()) for x in (read, read.T)):
                self._padding_index[path] = embedding.padding_idx
                clues[repr(path)] = self._from_content(path, tokens)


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
        if any(map(_names_a_mask, parameters)):
            takers[name] = (module, parameters)
    return takers


def _names_a_mask(name: str) -> bool:
    return name in _ATTENTION_MASKS or name.endswith("key_padding_mask")


def _stated_mask(name: str, mask: object, size: int) -> Mask | None:
    """The real positions, if `name` is one whose meaning torch or `transformers` has fixed."""
    if not _names_a_mask(name) or not isinstance(mask, Tensor):
        return None
    if mask.ndim != 2 or len(mask) != size:
        return None
    values = mask.cpu()
    if name not in _ATTENTION_MASKS:
        return values == 0
    is_added_to_scores = values.is_floating_point() and (values.min() < 0 or not values.any())
    return values >= 0 if is_added_to_scores else values != 0


def _unexplained_mask(mask: Tensor) -> Clue:
    """A mask whose name does not say whether it marks the padding or the rest."""
    last_query = mask.reshape(len(mask), -1, mask.shape[-1])[:, -1]  # sees all but padding
    is_uniform = bool((last_query == last_query[0, 0]).all())
    return Clue(torch.full(last_query.shape, is_uniform), Trust.SUSPICION)


def _from_lengths(lengths: Tensor, shape: Sequence[int]) -> Clue:
    """Lengths show that there is padding, but not at which end."""
    long_enough = [length for length in shape[1:] if length >= lengths.max()]
    if not long_enough:
        return _no_padding(shape)
    return Clue(torch.arange(long_enough[0]) < lengths[:, None], Trust.SUSPICION)


def _no_padding(shape: Sequence[int]) -> Clue:
    """A sequence that shows none. It is a clue all the same, so that the probes follow it."""
    return Clue(torch.ones(tuple(shape[:2]), dtype=torch.bool), Trust.SUSPICION)


def _are_tokens(tensor: Tensor) -> bool:
    return tensor.ndim == 2 and tensor.dtype in (torch.int32, torch.int64)


def _only_at_ends(filled: Tensor) -> bool:
    """Whether there are marks, and every row has its marks around an unmarked middle."""
    leading = filled.cummin(1).values
    trailing = filled.flip(1).cummin(1).values.flip(1)
    return bool(filled.any()) and filled.equal(leading | trailing) and not filled.all(1).any()
