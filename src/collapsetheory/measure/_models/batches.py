"""What a batch holds, and how a model is called with it.

A batch is ``inputs``, ``(inputs,)`` or ``(inputs, labels)``. The inputs are a tensor, a tuple or a
dictionary, and a dictionary may hold the labels too.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from inspect import Parameter

from torch import Tensor, nn
from tqdm import tqdm

from collapsetheory._core.errors import InputError
from collapsetheory.measure._models.nested import (
    first_tensor,
    last_name,
    tensors_in,
    with_tensors_changed,
)

LABEL_KEYS = ("labels", "label", "targets", "target", "y")
_SAMPLE_NAME_KEYS = ("idx", "index", "indices", "id", "sample_id", "path", "filename")
# What torch's attention modules call the masks that say which position may see which.
_ORDER_MASKS = ("src_mask", "tgt_mask", "memory_mask", "attn_mask", "causal_mask")
_BY_POSITION = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_CATCH_ALL = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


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
                "a batch must hold a tensor of inputs, got none; pass a DataLoader, not a Dataset"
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


def batches_of(loader: Iterable[object], *, progress: bool = False) -> Iterator[object]:
    """Yield a loader's batches, and raise if it is no loader or has none."""
    if not isinstance(loader, Iterable) or isinstance(loader, Mapping) or hasattr(loader, "shape"):
        raise InputError(
            f"loader must be a DataLoader or a list of batches, got {type(loader).__name__}"
        )
    is_empty = True
    for batch in tqdm(loader, disable=not progress, unit="batch"):
        is_empty = False
        yield batch
    if is_empty:
        raise InputError(
            "the loader must give at least one batch, got none; "
            "check that the data set has samples and that drop_last has not dropped them all"
        )


def class_labels(batch: object) -> object:
    """Return the batch's labels, preferring those that are one for each sample."""
    inputs, labels = _split(batch)
    found = []
    if isinstance(inputs, Mapping):
        found = [inputs[key] for key in LABEL_KEYS if key in inputs]
    if labels is not None:
        found.append(labels)
    if not found:
        raise InputError(
            "collapse needs labels: a batch must be (inputs, labels), "
            "or a dictionary with the key 'labels'"
        )
    for candidate in found:
        if not _are_tokens(candidate):
            return candidate
    first = found[0]
    if isinstance(first, Tensor) and bool(((first != 0) & (first != 1)).any()):
        raise InputError(
            f"labels must be one class for each sample, got tokens of shape {tuple(first.shape)}; "
            "give the samples' classes too, under the key 'label' or as (inputs, classes)"
        )
    return first


def parameters_of(module: nn.Module) -> list[Parameter]:
    """Return the parameters of a module's forward pass."""
    try:
        return list(inspect.signature(module.forward).parameters.values())
    except (ValueError, TypeError):  # not written in Python
        return [
            Parameter("args", Parameter.VAR_POSITIONAL),
            Parameter("kwargs", Parameter.VAR_KEYWORD),
        ]


class Binder:
    """Matches the entries of batches to the parameters of one model's forward pass."""

    def __init__(self, model: nn.Module) -> None:
        parameters = parameters_of(model)
        self._signature = inspect.Signature(parameters)
        self._named = {each.name: each for each in parameters if each.kind not in _CATCH_ALL}
        self._in_order = [each.name for each in parameters if each.kind in _BY_POSITION]
        self._takes_any_name = any(each.kind is Parameter.VAR_KEYWORD for each in parameters)
        # Models from `transformers` say whether they have a decoder, which is fed from the labels.
        configs = [getattr(module, "config", None) for module in model.modules()]
        self._has_decoder = any(getattr(each, "is_encoder_decoder", False) for each in configs)
        self._labels_only_give_a_loss = not self._has_decoder and any(
            hasattr(each, "is_encoder_decoder") for each in configs
        )

    def bind(self, batch: object) -> Inputs:
        """Return the call that a batch stands for, or say why the model cannot take it."""
        given, labels = _split(batch)
        if isinstance(given, Mapping):
            entries = {str(key): value for key, value in given.items()}
            if _are_tokens(labels):
                entries.setdefault("labels", labels)
            inputs = self._by_name(entries)
        else:
            inputs = self._by_position(given if isinstance(given, list | tuple) else [given])
            self._check_labels_are_no_mask(inputs, labels)
        try:
            self._signature.bind(*inputs.positional, **dict.fromkeys(inputs.keywords))
        except TypeError as error:
            raise self._mismatch(inputs.entries, str(error)) from None
        return inputs

    def _by_position(self, values: Sequence[object]) -> Inputs:
        names = self._in_order[: len(values)]
        names += [f"input {index}" for index in range(len(names), len(values))]
        return Inputs(dict(zip(names, values, strict=True)), tuple(names), ())

    def _by_name(self, entries: Mapping[str, object]) -> Inputs:
        offered = [key for key in entries if key not in LABEL_KEYS or self._needs(key, entries)]
        keywords = [name for name in self._named if name in offered]
        others = [key for key in offered if key not in keywords]
        others = [key for key in others if key not in _SAMPLE_NAME_KEYS]

        positional = []
        if self._lacks_first_argument(keywords, others):
            positional = [self._main_input(entries, others)]
            others.remove(positional[0])
        if self._takes_any_name:
            keywords += others
        else:
            self._check_nothing_is_lost(entries, others, keywords + self._in_order[:1])
        if not positional and len(keywords) == 1 and keywords == self._in_order[:1]:
            return Inputs(entries, tuple(keywords), ())  # the user's hooks may expect it in order
        return Inputs(entries, tuple(positional), tuple(keywords))

    def _needs(self, key: str, entries: Mapping[str, object]) -> bool:
        """Whether labels are an input too, as the targets of a sequence-to-sequence model are."""
        parameter = self._named.get(key)
        if parameter is not None and parameter.default is Parameter.empty:
            return True
        if not _are_tokens(entries[key]) or "decoder_input_ids" in entries:
            return False
        if parameter is None:
            return key == "labels" and self._has_decoder and self._takes_any_name
        return not self._labels_only_give_a_loss

    def _lacks_first_argument(self, keywords: Sequence[str], others: Sequence[str]) -> bool:
        """Whether the main input goes by another name in the batch, as "image" for `x`."""
        if not self._in_order:
            return len(others) == 1 and any(
                each.kind is Parameter.VAR_POSITIONAL
                for each in self._signature.parameters.values()
            )
        first = self._named[self._in_order[0]]
        return first.name not in keywords and (first.default is Parameter.empty or not keywords)

    def _main_input(self, entries: Mapping[str, object], others: Sequence[str]) -> str:
        candidates = list(others)
        if len(candidates) > 1:
            candidates = [key for key in others if _is_array(entries[key]) and "mask" not in key]
        if len(candidates) != 1:
            raise self._mismatch(entries, "it is not clear which entry is the first argument")
        return candidates[0]

    def _check_nothing_is_lost(
        self, entries: Mapping[str, object], left_out: Sequence[str], filled: Sequence[str]
    ) -> None:
        """Refuse to drop an array that may be an optional argument under another name."""
        arrays = [key for key in left_out if _is_array(entries[key])]
        vacant = [
            name
            for name, parameter in self._named.items()
            if parameter.default is None and name not in filled and name not in LABEL_KEYS
        ]
        if arrays and vacant:
            raise self._mismatch(entries, f"{arrays[0]!r} may be meant for {vacant[0]!r}")

    def _check_labels_are_no_mask(self, inputs: Inputs, labels: object) -> None:
        """The batch (tokens, mask) reads as (inputs, labels), which would drop the mask."""
        vacant = [name for name in self._in_order[len(inputs.positional) :] if "mask" in name]
        first = first_tensor(inputs.entries)
        if not vacant or first is None or not isinstance(labels, Tensor):
            return
        if _are_tokens(labels) and labels.shape == first.shape[:2] and labels.max() == 1:
            raise InputError(
                f"a batch of two items is (inputs, labels), but the second looks like "
                f"{vacant[0]!r}; give a dictionary, or ((tokens, mask), labels)"
            )

    def _mismatch(self, entries: Mapping[str, object], reason: str) -> InputError:
        return InputError(
            f"a batch must fit the model's forward({', '.join(self._named)}), got "
            f"{list(entries)}: {reason}. Give (inputs, labels), where the inputs are a tuple of "
            "its arguments or a dictionary of them under their own names"
        )


def _split(batch: object) -> tuple[object, object]:
    """The inputs, and the labels that stand beside them or None."""
    if not isinstance(batch, list | tuple):
        return batch, None
    if len(batch) == 1:
        return batch[0], None
    if len(batch) == 2:
        return batch[0], batch[1]
    raise InputError(
        f"a batch must be (inputs, labels), got {len(batch)} items; "
        "give several inputs as one tuple or dictionary"
    )


def _is_array(value: object) -> bool:
    """Whether an entry holds more than a name or a number for each sample."""
    tensor = first_tensor(value)
    return tensor is not None and tensor.ndim >= 2


def _are_tokens(labels: object) -> bool:
    if not isinstance(labels, Tensor) or labels.is_floating_point():
        return False
    return labels.ndim == 2 and labels.shape[1] > 1
