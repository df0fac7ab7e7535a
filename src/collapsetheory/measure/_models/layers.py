"""The names of a model's modules, and which of them the user chose to read."""

import difflib
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from torch import nn
from torch.jit._script import RecursiveScriptModule, ScriptModule

from collapsetheory._core.errors import InputError

INPUT_SUFFIX = ":input"
_SUGGESTED_NAMES = 5


@dataclass(frozen=True)
class ChosenLayers:
    """The modules to read.

    Attributes:
        modules: By layer name, which ends in ":input" if the module's input is read.
        required: The layers that were named outright, and so must give a value.
    """

    modules: Mapping[str, nn.Module]
    required: tuple[str, ...]


def unwrapped(module: nn.Module) -> nn.Module:
    """Return the module inside any wrappers of ``torch.compile`` and of data parallelism."""
    if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return unwrapped(module.module)
    compiler = sys.modules.get("torch._dynamo")  # slow to load, and loaded by whoever compiles
    if compiler is not None and isinstance(module, compiler.OptimizedModule):
        return unwrapped(module.get_submodule("_orig_mod"))
    return module


def plain_modules(model: nn.Module) -> dict[str, nn.Module]:
    """Return every module under the name that it would have if nothing were wrapped."""
    return dict(_walk(model, ""))


def choose_layers(model: nn.Module, layers: str | Iterable[str] | None) -> ChosenLayers:
    """Look up names and patterns, or take the model's children if there are none."""
    plain = plain_modules(model)
    if layers is None:
        names = list(_blocks(model, "")) or [""]
        return _readable(ChosenLayers({name: plain[name] for name in names}, ()), plain)

    if isinstance(layers, str) or not isinstance(layers, Iterable):
        layers = [layers]
    modules: dict[str, nn.Module] = {}
    required = []
    for layer in map(str, layers):
        pattern = layer.removesuffix(INPUT_SUFFIX)
        suffix = layer.removeprefix(pattern)
        found = find_modules(model, pattern)
        if pattern in found:
            required.append(layer)
        for name, module in found.items():
            modules[name + suffix] = module
    if not modules:
        raise InputError("layers must name at least one layer, got none")
    return _readable(ChosenLayers(modules, tuple(required)), plain)


def find_modules(model: nn.Module, pattern: str) -> dict[str, nn.Module]:
    """Return the modules that match, by their plain names or else by those that torch prints."""
    plain = plain_modules(model)
    found = _matching(plain, pattern)
    if not found:
        found = _matching(dict(model.named_modules(remove_duplicate=False)), pattern)
    if not found:
        nearest = difflib.get_close_matches(pattern, plain, _SUGGESTED_NAMES, cutoff=0)
        raise InputError(
            f"the model has no layer {pattern!r}; the nearest are {', '.join(map(repr, nearest))}"
        )
    return {name: unwrapped(module) for name, module in found.items()}


def _matching(modules: Mapping[str, nn.Module], pattern: str) -> dict[str, nn.Module]:
    if pattern in modules:
        return {pattern: modules[pattern]}
    depth = pattern.count(".")  # so that "*" does not cross a dot
    return {
        name: module
        for name, module in modules.items()
        if name and name.count(".") == depth and fnmatchcase(name, pattern)
    }


def _walk(module: nn.Module, name: str) -> Iterator[tuple[str, nn.Module]]:
    module = unwrapped(module)
    yield name, module
    # Unlike `named_children`, this lists a module under each name that it has.
    for child_name, child in module._modules.items():
        if child is not None:
            yield from _walk(child, f"{name}.{child_name}" if name else child_name)


def _blocks(module: nn.Module, prefix: str) -> Iterator[str]:
    """The names of the children, with containers that have no forward pass opened."""
    for name, child in unwrapped(module).named_children():
        if isinstance(child, nn.ModuleList | nn.ModuleDict):
            yield from _blocks(child, f"{prefix}{name}.")
        else:
            yield prefix + name


def _readable(chosen: ChosenLayers, plain: Mapping[str, nn.Module]) -> ChosenLayers:
    """Refuse layers in TorchScript, which runs no hooks."""
    for name, module in chosen.modules.items():
        parent = plain.get(name.rpartition(".")[0])
        inside_script = parent is not module and isinstance(parent, ScriptModule)
        if inside_script or isinstance(module, RecursiveScriptModule):
            raise InputError(
                f"layer {name!r} is TorchScript, whose outputs cannot be watched; "
                "pass the model as it was before torch.jit.script or torch.jit.trace"
            )
    return chosen
