"""The label of each position of a batch, and which positions count."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, TypeAlias

import numpy as np
from torch import Tensor

from collapsetheory._core.arrays import IGNORED_LABEL, BoolArray
from collapsetheory._core.errors import InputError
from collapsetheory.measure._input import LabelMap, LabelVector, label_map, same_samples
from collapsetheory.measure._models.batches import LABEL_KEYS, Inputs, labels_in
from collapsetheory.measure._models.masks.clues import Clue, Trust, are_token_ids, is_content
from collapsetheory.measure._models.masks.matching import trusted_mask
from collapsetheory.measure._models.nested import last_name
from collapsetheory.measure._models.pooling import Mask

Counted: TypeAlias = Annotated[BoolArray, "sample", "position", ...]

_TOKEN_KEYS = ("decoder_input_ids", "input_ids")
_TELLING_TOKENS = 32  # so many labels are not all the next token by chance
_TELLING_COPIES = 8  # nor so many their own token, which a tenth of a masked model's are
_LOG = logging.getLogger("collapsetheory.measure")


@dataclass(frozen=True, eq=False)
class Targets:
    """The labels of one batch.

    Attributes:
        given: As the batch has them.
        shift: Position t has the label that is given at t + shift.
    """

    given: LabelMap
    shift: int

    @classmethod
    def of(cls, batch: object, inputs: Inputs, shift: int, *, has_decoder: bool) -> "Targets":
        """Find the labels of a batch. With a shift they are its tokens, if it has no others."""
        found = labels_in(batch)
        by_position = [labels for labels in found if _has_positions(labels)]
        if shift and by_position and has_decoder:
            raise InputError(
                "with a shift, each label must stand at its own token, but the labels of a "
                "sequence-to-sequence model are already the next tokens; leave shift out"
            )
        tokens = _tokens_of(inputs)
        if shift and not by_position and tokens is not None:
            by_position = [tokens]
        if not found and not by_position:
            raise InputError(
                "collapse by position needs labels: a batch must be (inputs, labels) or a "
                "dictionary with the key 'labels', or hold one tensor of token ids for shift=1. "
                "For any other, pass batch=lambda b: (b['image'], b['mask'])"
            )
        given = label_map((by_position or found)[0])
        same_samples({"the inputs": (inputs.size,), "labels": given.shape[:1]})
        if shift:
            _check_can_shift(given, tokens)
        _check_not_transposed(given, inputs)
        return cls(given, shift)

    def warn_if_unshifted(self, inputs: Inputs) -> None:
        """Say so if each token is its own class, as in the batches of a causal language model."""
        tokens = _tokens_of(inputs)
        if self.shift or tokens is None or tokens.shape != self.given.shape:
            return
        labelled = self.given != IGNORED_LABEL
        are_copies = np.array_equal(self.given[labelled], tokens.numpy(force=True)[labelled])
        if are_copies and np.count_nonzero(labelled) >= _TELLING_COPIES:
            _LOG.warning(
                "The labels are the input ids, so each token is its own class. "
                "For the next token, pass shift=1."
            )

    @property
    def labels(self) -> LabelMap:
        """The label of each position. The last `shift` have none, and are never `counted`."""
        return np.roll(self.given, -self.shift, axis=1) if self.shift else self.given

    def counted(self, real: Mask | None) -> Counted:
        """The positions that have a label, where neither they nor its place are padding."""
        shape = self.given.shape
        counted = np.ones(shape, bool) if real is None else real.numpy().reshape(shape)
        if self.shift:
            has_a_label = np.arange(shape[1]) < shape[1] - self.shift
            counted = counted & np.roll(counted, -self.shift, axis=1) & has_a_label
        return counted

    def padding(
        self, layer: str, clues: Mapping[str, Clue], has_class: Callable[[LabelVector], BoolArray]
    ) -> Mask | None:
        """Return the real positions, by the clues of the labels' sequence, or refuse the layer."""
        shape = self.given.shape
        clues = {source: clue for source, clue in clues.items() if not self._is_own(source, clue)}
        fitting = [source for source, clue in clues.items() if clue.real.shape == shape]

        def matters(source: str) -> bool:
            """A suspicion does not, if it falls on positions that have no class anyway."""
            clue = clues[source]
            if clue.trust is not Trust.SUSPICION or source not in fitting:
                return not clue.real.all()
            dropped = self.counted(None) & ~self.counted(clue.real)
            return bool(has_class(self.labels[dropped]).any())

        padded = list(filter(matters, clues))
        return trusted_mask(layer, shape, clues, fitting, padded, unplaced=padded)

    def _is_own(self, source: str, clue: Clue) -> bool:
        """Whether a clue is just the labels of -100, which a prompt has as well as padding."""
        is_of_labels = last_name(source.strip("'")) in LABEL_KEYS
        return is_of_labels and np.array_equal(clue.real, self.given != IGNORED_LABEL)


def _has_positions(labels: object) -> bool:
    if isinstance(labels, list | tuple):
        return len(labels) > 0 and np.ndim(labels[0]) > 0
    return getattr(labels, "ndim", 0) >= 2


def _tokens_of(inputs: Inputs) -> Tensor | None:
    """The token ids that the model continues, if it is clear which they are."""
    tokens = {
        last_name(path): tensor
        for path, tensor in inputs.tensors.items()
        if is_content(inputs, path) and are_token_ids(tensor)
    }
    named = [tokens[key] for key in _TOKEN_KEYS if key in tokens]
    if named:
        return named[0]
    return next(iter(tokens.values())) if len(tokens) == 1 else None


def _check_not_transposed(labels: LabelMap, inputs: Inputs) -> None:
    """Masks of any size are resized, so one with its sides swapped would pass unnoticed."""
    sides = labels.shape[1:]
    images = [
        tensor.shape
        for path, tensor in inputs.tensors.items()
        if inputs.is_passed(path) and tensor.ndim == labels.ndim + 1
    ]
    fits = any(sides in (shape[2:], shape[1:-1]) for shape in images)  # channels first or last
    if not fits and any(shape[2:] == sides[::-1] for shape in images):
        raise InputError(
            f"labels must have their sides in the order of the input's, {sides[::-1]}, got "
            f"{sides}; transpose them"
        )


def _check_can_shift(labels: LabelMap, tokens: Tensor | None) -> None:
    if labels.ndim != 2:
        raise InputError(
            f"with a shift, labels must be samples × tokens, got shape {labels.shape}; "
            "leave shift out for pixels"
        )
    if tokens is None or tokens.shape != labels.shape or labels.dtype.kind not in "iu":
        return
    ids = tokens.numpy(force=True)
    telling = (labels[:, :-1] != IGNORED_LABEL) & (labels[:, :-1] != ids[:, :-1])
    are_next = labels[:, :-1] == ids[:, 1:]
    if np.count_nonzero(telling) >= _TELLING_TOKENS and are_next[telling].all():
        raise InputError(
            "with a shift, each label must stand at its own token, but these are already the "
            "next tokens; leave shift out"
        )
