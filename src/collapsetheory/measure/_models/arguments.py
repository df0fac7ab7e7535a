"""Matching the entries of a batch to the parameters of a model's forward pass."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from inspect import Parameter

from torch import Tensor, nn

from collapsetheory._core.errors import InputError
from collapsetheory.measure._models.batches import (
    LABEL_KEYS,
    SAMPLE_NAME_KEYS,
    Inputs,
    are_token_labels,
    inputs_and_labels,
)
from collapsetheory.measure._models.nested import first_tensor

_BY_POSITION = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_CATCH_ALL = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def parameters_of(module: nn.Module) -> list[Parameter]:
    """Return the parameters of a module's forward pass."""
    try:
        return list(inspect.signature(module.forward).parameters.values())
    except (ValueError, TypeError):  # not written in Python
        return [
            Parameter("args", Parameter.VAR_POSITIONAL),
            Parameter("kwargs", Parameter.VAR_KEYWORD),
        ]


def configs_of(modules: Iterable[nn.Module]) -> list[object]:
    """Return the settings that models from `transformers` keep as their attribute `config`."""
    return [vars(module)["config"] for module in modules if "config" in vars(module)]


class Binder:
    """Matches the entries of batches to the parameters of one model's forward pass.

    Attributes:
        has_decoder: Whether the model says that it has an encoder and a decoder.
    """

    def __init__(self, model: nn.Module) -> None:
        parameters = parameters_of(model)
        self._signature = inspect.Signature(parameters)
        self._named = {each.name: each for each in parameters if each.kind not in _CATCH_ALL}
        self._in_order = [each.name for each in parameters if each.kind in _BY_POSITION]
        self._takes_any_name = any(each.kind is Parameter.VAR_KEYWORD for each in parameters)
        self._fitting_calls: set[tuple[tuple[str, ...], tuple[str, ...]]] = set()
        # Models from `transformers` say whether they have a decoder, which is fed from the labels.
        configs = configs_of(model.modules())
        self.has_decoder = any(getattr(each, "is_encoder_decoder", False) for each in configs)
        self._labels_only_give_a_loss = not self.has_decoder and any(
            hasattr(each, "is_encoder_decoder") for each in configs
        )

    def bind(self, batch: object, *, labels_by_position: bool = False) -> Inputs:
        """Return the call that a batch stands for, or say why the model cannot take it."""
        given, labels = inputs_and_labels(batch)
        if isinstance(given, Mapping):
            entries = {str(key): value for key, value in given.items()}
            if are_token_labels(labels):
                entries.setdefault("labels", labels)
            inputs = self._by_name(entries)
        else:
            inputs = self._by_position(given if isinstance(given, list | tuple) else [given])
            if not labels_by_position or _is_one_run_in_each_row(labels):
                self._check_labels_are_no_mask(inputs, labels)
        self._check_signature(inputs)
        return inputs

    def _check_signature(self, inputs: Inputs) -> None:
        call = (inputs.positional, inputs.keywords)
        if call in self._fitting_calls:
            return
        try:
            self._signature.bind(*inputs.positional, **dict.fromkeys(inputs.keywords))
        except TypeError as error:
            raise self._mismatch(inputs.entries, str(error)) from None
        self._fitting_calls.add(call)

    def _by_position(self, values: Sequence[object]) -> Inputs:
        names = self._in_order[: len(values)]
        names += [f"input {index}" for index in range(len(names), len(values))]
        return Inputs(dict(zip(names, values, strict=True)), tuple(names), ())

    def _by_name(self, entries: Mapping[str, object]) -> Inputs:
        offered = [key for key in entries if key not in LABEL_KEYS or self._needs(key, entries)]
        keywords = [name for name in self._named if name in offered]
        others = [key for key in offered if key not in keywords]
        others = [key for key in others if key not in SAMPLE_NAME_KEYS]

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
        if not are_token_labels(entries[key]) or "decoder_input_ids" in entries:
            return False
        if parameter is None:
            return key == "labels" and self.has_decoder and self._takes_any_name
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
        if are_token_labels(labels) and labels.shape == first.shape[:2] and labels.max() == 1:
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


def _is_one_run_in_each_row(labels: object) -> bool:
    """Whether labels of two classes are laid out as a padding mask is: with ones from an end."""
    if not isinstance(labels, Tensor) or not are_token_labels(labels):
        return False
    marks = labels.cpu().long()
    steps = marks.diff(dim=1)
    return bool(marks.any(1).all() and ((steps <= 0).all() or (steps >= 0).all()))


def _is_array(value: object) -> bool:
    """Whether an entry holds more than a name or a number for each sample."""
    tensor = first_tensor(value)
    return tensor is not None and tensor.ndim >= 2
