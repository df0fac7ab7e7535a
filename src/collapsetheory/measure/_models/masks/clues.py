"""The signs that a sequence is padded: masks, ignored labels, padding tokens and lengths."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated

import numpy as np
import torch
from torch import Tensor

from collapsetheory._core.arrays import BoolArray, IntArray
from collapsetheory.measure._models.batches import LABEL_KEYS, Inputs
from collapsetheory.measure._models.nested import last_name
from collapsetheory.measure._models.pooling import Mask

Tokens = Annotated[IntArray, "sample", "position"]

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


def names_a_mask(name: str) -> bool:
    """Whether torch or `transformers` has fixed what a mask of this name means."""
    return name in _ATTENTION_MASKS or name.endswith("key_padding_mask")


def stated_mask(name: str, mask: object, size: int) -> Mask | None:
    """The real positions, if this is a mask of known meaning for a batch of this size."""
    if not names_a_mask(name) or not isinstance(mask, Tensor):
        return None
    if mask.ndim != 2 or len(mask) != size:
        return None
    values = mask.cpu()
    if name not in _ATTENTION_MASKS:
        return values == 0
    is_added_to_scores = values.is_floating_point() and (values.min() < 0 or not values.any())
    return values >= 0 if is_added_to_scores else values != 0


def unexplained_mask(mask: Tensor) -> Clue:
    """A mask whose name does not say whether it marks the padding or the rest."""
    last_query = mask.reshape(len(mask), -1, mask.shape[-1])[:, -1]  # sees all but padding
    is_uniform = bool((last_query == last_query[0, 0]).all())
    return Clue(torch.full(last_query.shape, is_uniform), Trust.SUSPICION)


def from_lengths(lengths: Tensor, shape: Sequence[int]) -> Clue:
    """Lengths show that there is padding, but not at which end."""
    long_enough = [length for length in shape[1:] if length >= lengths.max()]
    if not long_enough:
        return no_padding(shape)
    return Clue(torch.arange(long_enough[0]) < lengths[:, None], Trust.SUSPICION)


def no_padding(shape: Sequence[int]) -> Clue:
    """A sequence that shows none. It is a clue all the same, so that the probes follow it."""
    return Clue(torch.ones(tuple(shape[:2]), dtype=torch.bool), Trust.SUSPICION)


def are_token_ids(tensor: Tensor) -> bool:
    """Whether an embedding could read this, as samples × positions."""
    return tensor.ndim == 2 and tensor.dtype in (torch.int32, torch.int64)


def from_padding_index(path: str, tokens: Tokens, padding_index: int) -> Clue:
    """The tokens that the model's embedding declares to be padding."""
    real = torch.from_numpy(tokens != padding_index)
    is_shifted = last_name(path) == "decoder_input_ids" or not real[:, 0].any()
    if is_target(path) and is_shifted:
        # Such inputs may start with the padding token, and keep an end token only if padded.
        real[:, 0] = True
        return Clue(real, Trust.SUSPICION)
    return Clue(real, Trust.PADDING_INDEX)


def from_runs(path: str, tokens: Tokens, padding_tokens: Set[int]) -> Clue:
    """A token that stands only at the ends of rows, and is known to pad or comes in runs."""
    candidates = set(padding_tokens)
    if tokens.shape[1] > 2:
        for end, neighbour in ((0, 1), (-1, -2)):
            repeated = tokens[tokens[:, end] == tokens[:, neighbour], end]
            candidates.update(repeated.tolist())
    for token in sorted(candidates):
        filled = tokens == token
        if is_target(path):
            filled[:, 0] = False  # a decoder may start with the padding token
        fewest = 1 if token in padding_tokens else _TELLING_PADDING
        if np.count_nonzero(filled) >= fewest and _only_at_ends(filled):
            return Clue(torch.from_numpy(~filled), Trust.SUSPICION)
    return no_padding(tokens.shape)


def from_zero_vectors(sequence: Tensor) -> Clue:
    """Vectors of zeros, all at one end of their rows, as ``pad_sequence`` leaves them.

    Zeros at both ends are rather the blank margins of an image that is read row by row. And one
    at the start of every row is the origin of a path.
    """
    filled = (sequence == 0).all(2).numpy(force=True)
    if filled[:, 0].all() and not filled[:, 1:].any():
        return no_padding(sequence.shape)
    at_one_end = filled[:, 0].any() != filled[:, -1].any()
    if at_one_end and sequence.shape[2] > 1 and _only_at_ends(filled):
        return Clue(torch.from_numpy(~filled), Trust.SUSPICION)
    return no_padding(sequence.shape)


def _only_at_ends(filled: Annotated[BoolArray, "sample", "position"]) -> bool:
    """Whether every row has its marks around an unmarked middle."""
    leading = np.logical_and.accumulate(filled, axis=1)
    trailing = np.logical_and.accumulate(filled[:, ::-1], axis=1)[:, ::-1]
    return np.array_equal(filled, leading | trailing) and not filled.all(axis=1).any()
