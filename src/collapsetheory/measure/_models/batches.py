"""What a batch holds.

A batch is ``inputs``, ``(inputs,)`` or ``(inputs, labels)``. The inputs are a tensor, a tuple or a
dictionary, and a dictionary may hold the labels too.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from torch import Tensor
from tqdm import tqdm

from collapsetheory._core.errors import InputError
from collapsetheory.measure._models.nested import (
    first_tensor,
    last_name,
    tensors_in,
    with_tensors_changed,
)

Result = TypeVar("Result")

LABEL_KEYS = ("labels", "label", "targets", "target", "y")
SAMPLE_NAME_KEYS = ("idx", "index", "indices", "id", "sample_id", "path", "filename")
# What torch's attention modules call the masks that say which position may see which.
_ORDER_MASKS = ("src_mask", "tgt_mask", "memory_mask", "attn_mask", "causal_mask")
_IF_ANOTHER_FORM = "For batches of another form, pass batch=lambda b: (b.x, b.y)"

# A user's function of a batch, which may be of any type.
BatchFunction = Callable[[Any], Result]


class Batch(NamedTuple):
    """A batch as the loader gave it, and what the user's function `batch` made of that."""

    original: object
    content: object

    @classmethod
    def of(cls, original: object, unpack: BatchFunction[object] | None) -> "Batch":
        """Apply the function, if there is one."""
        if unpack is not None and not callable(unpack):
            raise InputError(
                "batch must be a function of the loader's batches, such as lambda b: (b.x, b.y), "
                f"got {type(unpack).__name__}"
            )
        return cls(original, original if unpack is None else unpack(original))


@dataclass(frozen=True)
class Inputs:
    """The entries of a batch by name, and which of them the model is given.

    Attributes:
        entries: Also those that the model does not take, since they may mark padding.
        positional: The entries that are passed in order.
        keywords: The entries that are passed by name.
    """

    entries: Mapping[str, object]
    positional: tuple[str, ...]
    keywords: tuple[str, ...]

    @cached_property
    def tensors(self) -> dict[str, Tensor]:
        """Every tensor among the entries, by path."""
        return dict(tensors_in(self.entries))

    @cached_property
    def size(self) -> int:
        """The number of samples."""
        first = first_tensor([self.entries[name] for name in self.positional + self.keywords])
        if first is None or first.ndim == 0:
            raise InputError(
                "a batch must hold a tensor of inputs, got none; pass a DataLoader, not a "
                f"Dataset. {_IF_ANOTHER_FORM}"
            )
        return first.size(0)

    def is_passed(self, path: str) -> bool:
        """Whether the model is given this tensor."""
        names = self.positional + self.keywords
        return any(path == name or path.startswith(f"{name}.") for name in names)

    def is_by_sample(self, path: str) -> bool:
        """Whether the first axis of this tensor is that of the samples."""
        tensor = self.tensors[path]
        if tensor.is_nested or tensor.is_sparse or tensor.shape[:1] != (self.size,):
            return False
        is_square = tensor.shape == (self.size, self.size)
        if is_square and self.size > 1 and last_name(path) in _ORDER_MASKS:
            marked = tensor.cpu() != 0  # a causal mask can be as long as the batch by coincidence
            return not (marked.equal(marked.triu(1)) or marked.equal(marked.tril()))
        return True

    def changed(self, change: Callable[[str, Tensor], Tensor]) -> "Inputs":
        """Return the inputs with ``change(path, tensor)`` in place of each tensor."""
        entries = {
            name: with_tensors_changed(value, change, name) for name, value in self.entries.items()
        }
        return replace(self, entries=entries)


def batches_of(
    loader: Iterable[object], unpack: BatchFunction[object] | None, *, progress: bool = False
) -> Iterator[Batch]:
    """Yield a loader's batches, and raise if it is no loader or has none."""
    if not isinstance(loader, Iterable) or isinstance(loader, Mapping) or hasattr(loader, "shape"):
        raise InputError(
            f"loader must be a DataLoader or a list of batches, got {type(loader).__name__}"
        )
    is_empty = True
    for batch in tqdm(loader, disable=not progress, unit="batch"):
        is_empty = False
        yield Batch.of(batch, unpack)
    if is_empty:
        raise InputError(
            "the loader must give at least one batch, got none; "
            "check that the data set has samples and that drop_last has not dropped them all"
        )


def labels_in(batch: object) -> list[object]:
    """Return all that the batch gives as labels."""
    inputs, labels = inputs_and_labels(batch)
    found = []
    if isinstance(inputs, Mapping):
        found = [inputs[key] for key in LABEL_KEYS if key in inputs]
    if labels is not None:
        found.append(labels)
    return found


def class_labels(batch: object) -> object:
    """Return the batch's labels, preferring those that are one for each sample."""
    found = labels_in(batch)
    if not found:
        raise InputError(
            "collapse needs labels: a batch must be (inputs, labels), "
            f"or a dictionary with the key 'labels'. {_IF_ANOTHER_FORM}"
        )
    for candidate in found:
        if not are_token_labels(candidate):
            return candidate
    first = found[0]
    if isinstance(first, Tensor) and bool(((first != 0) & (first != 1)).any()):
        raise InputError(
            f"labels must be one class for each sample, got tokens of shape {tuple(first.shape)}; "
            "give the samples' classes too, under the key 'label' or as (inputs, classes), "
            "or make each token a sample with spatial='positions'"
        )
    return first


def inputs_and_labels(batch: object) -> tuple[object, object]:
    """Return the inputs, and the labels that stand beside them or None."""
    if not isinstance(batch, list | tuple):
        return batch, None
    if len(batch) == 1:
        return batch[0], None
    if len(batch) == 2:
        return batch[0], batch[1]
    raise InputError(
        f"a batch must be (inputs, labels), got {len(batch)} items; "
        f"give several inputs as one tuple or dictionary. {_IF_ANOTHER_FORM}"
    )


def are_token_labels(labels: object) -> bool:
    """Whether these are several whole numbers for each sample, and not one class."""
    if not isinstance(labels, Tensor) or labels.is_floating_point():
        return False
    return labels.ndim == 2 and labels.shape[1] > 1
