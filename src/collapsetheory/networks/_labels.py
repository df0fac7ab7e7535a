"""Labels as every loss here reads them, and the cross-entropy.

Nothing in this module makes the host wait for a GPU, so it may run inside a training step. There a
tensor's shape cannot depend on its values, so an ignored row is masked. On the CPU it is dropped.
"""

from dataclasses import dataclass
from typing import Annotated, Self, TypeAlias

import torch
from torch import Tensor, nn
from torch.nn import functional

from collapsetheory._core.arrays import IGNORED_LABEL
from collapsetheory._core.errors import InputError

# The axis "sample" may be several axes, such as sequences and their tokens.
Logits: TypeAlias = Annotated[Tensor, "sample", "class"]
Probabilities: TypeAlias = Annotated[Tensor, "sample", "class"]
# Class numbers, or soft labels, which have the axis "class" too.
LabelTensor: TypeAlias = Annotated[Tensor, "sample"]
Scalar: TypeAlias = Annotated[Tensor, "no axes"]

SUM_TOLERANCE = 0.02  # bfloat16 rounds a sum of probabilities by up to about 0.01
_FEWEST_ROWS_FOR_BATCHNORM = 2


@dataclass(frozen=True)
class Labels:
    """The checked labels of a batch, one for each row of `rows`, and which rows count.

    Attributes:
        values: Class numbers, (rows,), or soft labels, (rows, K).
        chosen: The samples that are left once the ignored ones are dropped, or None for all.
        counted: Whether each row counts, or None if all do.
    """

    values: Tensor
    chosen: Annotated[Tensor, "row"] | None = None
    counted: Annotated[Tensor, "row"] | None = None

    @classmethod
    def read(cls, labels: LabelTensor, logits: Logits) -> Self:
        """Check `labels` against the logits that they belong to."""
        if labels.shape == logits.shape:
            return cls(widened(as_sample_rows(labels)))
        if labels.shape != logits.shape[:-1] or labels.is_floating_point():
            raise InputError(
                f"for logits {tuple(logits.shape)}, whose last axis is the classes, labels must be "
                f"whole class numbers {tuple(logits.shape[:-1])} or probabilities of the logits' "
                f"shape, got {labels.dtype} {tuple(labels.shape)}"
            )
        values = labels.flatten().long()
        if values.is_cpu and _are_classes(values, logits.shape[-1]):
            return cls(values)
        counted = values != IGNORED_LABEL
        if values.is_cpu:
            kept = values[counted]
            _check_classes(kept, logits.shape[-1])
            if len(kept) >= _FEWEST_ROWS_FOR_BATCHNORM:
                return cls(kept, chosen=counted.nonzero().flatten())
        return cls(values.where(counted, 0), counted=counted)

    @property
    def are_soft(self) -> bool:
        """Whether each label is a row of probabilities, as mixup makes them."""
        return self.values.is_floating_point()

    def rows(self, table: Tensor, filler: float = 0.0) -> Annotated[Tensor, "row", "column"]:
        """Return a row for each label, in at least float32. One that does not count is `filler`.

        So what stands at a padded position, even a NaN, reaches neither a loss nor a gradient.
        """
        table = as_sample_rows(table)
        if self.chosen is not None:
            table = table.index_select(0, self.chosen)
        if self.counted is not None:
            table = table.where(self.counted[:, None], filler)
        return widened(table)

    def mean(self, values: Annotated[Tensor, "...", "row"]) -> Scalar:
        """Return the mean over the rows that count and over any axes before; 0 if none counts."""
        if self.counted is None:
            return values.mean()
        sums = values.where(self.counted, 0).sum(-1)
        return sums.mean() / self.counted.sum().clamp(min=1)

    def possible_classes(self, classes: int) -> Annotated[Tensor, "row", "class"]:
        """Return whether each row's label gives each class a probability above zero."""
        if self.are_soft:
            return self.values > 0
        return self.values[:, None] == torch.arange(classes, device=self.values.device)

    def cross_entropy(self, logits: Annotated[Tensor, "...", "row", "class"]) -> Scalar:
        """Return the mean cross-entropy of logits with a row for each label."""
        if self.are_soft:
            log_probabilities = logits.log_softmax(-1).masked_fill(self.values == 0, 0)
            return -self.mean((self.values * log_probabilities).sum(-1))
        if self.counted is None and logits.ndim == 2:  # the common case, in one call
            return functional.cross_entropy(logits, self.values)
        classes = self.values.expand(logits.shape[:-1])
        losses = functional.cross_entropy(
            as_sample_rows(logits), classes.flatten(), reduction="none"
        )
        return self.mean(losses.view_as(classes))


def classification_loss(model: nn.Module, inputs: Tensor, labels: LabelTensor) -> Scalar:
    """Return the mean cross-entropy of a batch, −⟨log softmax(model(inputs))[label]⟩.

    It is the default loss of `fit`. Samples labelled −100 are left out, and if all are, it is 0.

    Args:
        model: It gives logits (B, K). With more axes the classes are the second, as in
            `torch.nn.functional.cross_entropy`, or else the last, as in (B, tokens, K).
        inputs: A batch.
        labels: Class numbers, in the logits' shape without the classes, or probabilities in the
            logits' shape, whose classes are the second axis.

    Examples:
        >>> logits, labels = torch.zeros(2, 4), torch.tensor([3, -100])
        >>> round(classification_loss(nn.Identity(), logits, labels).item(), 4)  # log 4
        1.3863
    """
    logits: Tensor = model(inputs)
    if logits.ndim > 2:
        logits, labels = _with_classes_last(logits, labels)
    checked = Labels.read(labels, logits)
    return checked.cross_entropy(checked.rows(logits))


def as_sample_rows(table: Tensor) -> Annotated[Tensor, "row", "column"]:
    """Merge every axis but the last."""
    return table if table.ndim == 2 else table.reshape(-1, table.shape[-1])


def widened(tensor: Tensor) -> Tensor:
    """Return a tensor in at least float32. In 16 bits, rounding is as large as a small loss."""
    return tensor if tensor.dtype == torch.float64 else tensor.float()


def refused_if(is_wrong: Scalar, value: Tensor, message: str) -> Tensor:
    """Return `value`, unless `is_wrong`: then raise on the CPU, and return NaN on a GPU.

    To raise there, the host would have to wait for the GPU in every step.
    """
    if not is_wrong.is_cpu:
        return value * torch.ones_like(is_wrong, dtype=value.dtype).masked_fill(is_wrong, torch.nan)
    if is_wrong:
        raise InputError(message)
    return value


def _are_classes(values: Tensor, classes: int) -> bool:
    if len(values) == 0:
        return True
    lowest, highest = values.aminmax()
    return lowest.item() >= 0 and highest.item() < classes


def _check_classes(values: Tensor, classes: int) -> None:
    if not _are_classes(values, classes):
        raise InputError(
            f"labels must be from 0 to {classes - 1}, or {IGNORED_LABEL} to ignore a sample, "
            f"got {int(values.min())} to {int(values.max())}"
        )


def _with_classes_last(logits: Tensor, labels: Tensor) -> tuple[Logits, LabelTensor]:
    """Find the classes among three or more axes, and refuse to guess."""
    advice = "let the model return logits (samples, K), or pass a loss that flattens them"
    if labels.shape == logits.shape:
        is_misplaced = _sums_to_one(labels, axis=-1) & ~_sums_to_one(labels, axis=1)
        message = f"soft labels must have the classes as their second axis, not the last; {advice}"
        return logits.movedim(1, -1), refused_if(is_misplaced, labels, message).movedim(1, -1)
    moved = logits.movedim(1, -1)
    if labels.shape != moved.shape[:-1]:
        return logits, labels
    if moved.shape == logits.shape:
        raise InputError(
            f"either the second or the last axis of logits {tuple(logits.shape)} could be the "
            f"classes; {advice}"
        )
    return moved, labels


def _sums_to_one(table: Tensor, axis: int) -> Scalar:
    return ((table.sum(axis) - 1).abs() <= SUM_TOLERANCE).all()
