"""The tensors inside tuples, lists and dictionaries, which models both take and return."""

import copy
from collections.abc import Callable, Iterator, Mapping, MutableMapping

from torch import Tensor


def tensors_in(value: object, path: str = "") -> Iterator[tuple[str, Tensor]]:
    """Yield every tensor in order, with a path such as "logits" or "hidden_states.2"."""
    if isinstance(value, Tensor):
        yield path, value
        return
    for key, item in _items(value):
        yield from tensors_in(item, _joined(path, key))


def first_tensor(value: object) -> Tensor | None:
    """Return the tensor that a tuple, list or dictionary stands for, if it holds any."""
    if isinstance(value, Tensor):
        return value
    for _, tensor in tensors_in(value):
        return tensor
    return None


def with_tensors_changed(
    value: object, change: Callable[[str, Tensor], Tensor], path: str = ""
) -> object:
    """Return the same structure with ``change(path, tensor)`` in place of each tensor."""
    if isinstance(value, Tensor):
        return change(path, value)
    if first_tensor(value) is None:
        return value
    changed = {
        key: with_tensors_changed(item, change, _joined(path, key)) for key, item in _items(value)
    }
    if isinstance(value, MutableMapping):
        same_kind = copy.copy(value)
        same_kind.update(changed)
        return same_kind
    if isinstance(value, Mapping):
        return changed
    if isinstance(value, list):
        return list(changed.values())
    rebuild = getattr(value, "_make", tuple)  # a named tuple has `_make`
    return rebuild(changed.values())


def last_name(path: str) -> str:
    """Return the innermost key of a path."""
    return path.rpartition(".")[2]


def _items(value: object) -> list[tuple[object, object]]:
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, list | tuple):
        keys = getattr(value, "_fields", range(len(value)))
        return list(zip(keys, value, strict=True))
    return []


def _joined(path: str, key: object) -> str:
    return f"{path}.{key}" if path else str(key)
