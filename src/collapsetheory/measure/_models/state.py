"""Borrowing a model: running it as it is, or with other weights, and leaving it as it was."""

import copy
import inspect
import sys
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from types import FunctionType, MethodType

import torch
from torch import nn

from collapsetheory._core.devices import full_precision
from collapsetheory._core.errors import InputError
from collapsetheory.measure._models.layers import unwrapped
from collapsetheory.measure._models.nested import tensors_in

_TORCHS_OWN = frozenset(vars(nn.Module())) - {"_buffers"}  # attributes with nothing computed
_WRAPPER_NAMES = ("_orig_mod", "module")  # what torch.compile and DataParallel add to a key


@contextmanager
def evaluating(*models: nn.Module) -> Iterator[None]:
    """Run models in evaluation mode, without gradients, TF32 or anything that hides a layer.

    Their modes, torch's switches and its CPU generator are put back afterwards.
    """
    with ExitStack() as restore:
        restore.enter_context(torch.no_grad())
        restore.enter_context(torch.random.fork_rng(devices=[]))
        restore.enter_context(full_precision)
        if "torch._dynamo" in sys.modules:  # compiled code ignores hooks that are added later
            restore.enter_context(torch.compiler.set_stance("force_eager"))
        for model in models:
            _prepare(model, restore)
        yield


def with_state(model: nn.Module, state: object, name: str) -> nn.Module:
    """Return `state` if it is a model, or else a copy of `model` that has this state dict.

    Either may come from a compiled or data-parallel model. `name` is for messages.
    """
    if isinstance(state, nn.Module):
        return state
    if not isinstance(state, Mapping):
        raise InputError(
            f"{name} must be a torch.nn.Module or a state dict, got {type(state).__name__}"
        )
    other = _copy_of(model, name)
    plain = unwrapped(other)
    renamed = _renamed(state, plain.state_dict(keep_vars=True))
    versions = getattr(state, "_metadata", None)  # tells modules how to read their entries
    if versions is not None:
        module_names = dict(plain.named_modules(remove_duplicate=False))
        vars(renamed)["_metadata"] = _renamed(versions, module_names)
    try:
        plain.load_state_dict(renamed)
    except RuntimeError as error:
        raise InputError(
            f"{name} must be a state dict of this model. If it holds one among other things, pass "
            f"that; if the model has changed since, as by pruning, pass the earlier model. {error}"
        ) from None
    return other


def _prepare(model: nn.Module, restore: ExitStack) -> None:
    """Change what has to change for reading, and note in `restore` how to undo it."""
    modes = {module: module.training for module in model.modules()}
    restore.callback(_restore_modes, model, modes)
    for module in modes:
        if isinstance(module, nn.DataParallel):
            # Replicas would each call the hooks, with a part of the batch.
            restore.callback(setattr, module, "device_ids", module.device_ids)
            module.device_ids = []
        if isinstance(module, nn.TransformerEncoder) and hasattr(module, "use_nested_tensor"):
            # Given a padding mask, it would pass ragged tensors from layer to layer.
            restore.callback(setattr, module, "use_nested_tensor", module.use_nested_tensor)
            module.use_nested_tensor = False
    model.eval()


def _restore_modes(model: nn.Module, modes: Mapping[nn.Module, bool]) -> None:
    model.train(modes[model])  # a model's own `train` may do more than set the flags
    for module, training in modes.items():
        if module.training != training:
            module.training = training


def _copy_of(model: nn.Module, name: str) -> nn.Module:
    """A deep copy, also of what ``copy.deepcopy`` refuses or would share with the original."""
    copies: dict[int, object] = {}
    for module in model.modules():
        # Pruning and weight normalisation keep a computed weight, and some models an activation.
        attributes = [value for key, value in vars(module).items() if key not in _TORCHS_OWN]
        for _, tensor in tensors_in(attributes):
            if not tensor.is_leaf:
                copies[id(tensor)] = tensor.detach().clone()
    try:
        other = copy.deepcopy(model, copies)
    except (RuntimeError, TypeError) as error:
        raise InputError(
            f"{name} is a state dict, but the model cannot be copied to load it ({error}); "
            "pass a second model that has loaded it"
        ) from None

    for module in other.modules():
        forward = vars(module).get("forward")
        if module is not unwrapped(module) or not isinstance(forward, FunctionType):
            continue
        # After `module.forward = torch.compile(module.forward)`, the copy would run the original.
        method = inspect.unwrap(forward)
        if not isinstance(method, MethodType) or not _is_compiled(forward):
            raise InputError(
                f"{name} is a state dict, but a copy of the model may still run the original, as "
                f"the forward of a {type(module).__name__} was replaced by a function; "
                "pass a second model that has loaded it"
            )
        module.forward = MethodType(method.__func__, copies[id(method.__self__)])
    return other


def _is_compiled(function: FunctionType) -> bool:
    return hasattr(function, "get_compiler_config")


def _renamed(entries: Mapping[str, object], wanted: Iterable[str]) -> OrderedDict[str, object]:
    """The entries, under the wanted keys from which they differ only by wrappers."""
    exact = set(wanted)
    by_plain_key = {_without_wrappers(key): key for key in wanted}
    renamed: OrderedDict[str, object] = OrderedDict()
    for key, value in entries.items():
        own_key = str(key)
        if own_key not in exact:
            own_key = by_plain_key.get(_without_wrappers(own_key), own_key)
        renamed[own_key] = value
    return renamed


def _without_wrappers(key: str) -> str:
    return ".".join(part for part in key.split(".") if part not in _WRAPPER_NAMES)
