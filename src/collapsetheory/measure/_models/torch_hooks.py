"""Reading a torch model's layers, and leaving the model as it was found."""

import copy
import difflib
import itertools
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from collapsetheory._core.errors import InputError, require
from collapsetheory.measure._input import Layout, layer_name, matrix, precision_of
from collapsetheory.measure._rounding import Precision

require("torch", "torch")

import torch  # noqa: E402
from torch import nn  # noqa: E402

_INPUT = ":input"
_LABEL_KEYS = ("labels", "label", "targets", "target", "y")
_SEQUENCE_FIRST = (
    "If the sequence comes first, build the module with batch_first=True, "
    "or pass its transposed output through an nn.Identity and choose that"
)


class Batch(NamedTuple):
    """The arguments of one forward pass, and the labels if there are any."""

    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    labels: Any


def unpacked(batch: Any) -> Batch:
    """Take apart inputs, (inputs,), (inputs, labels), or a mapping with the labels among it."""
    inputs, labels = batch, None
    if isinstance(batch, list | tuple):
        if len(batch) not in (1, 2):
            raise InputError(
                f"a batch must be (inputs, labels), got {len(batch)} items; "
                "give several inputs as one tuple or dictionary"
            )
        inputs, labels = (*batch, None)[:2]
    if isinstance(inputs, Mapping):
        labels = next((inputs[key] for key in _LABEL_KEYS if key in inputs), labels)
        inputs = {key: value for key, value in inputs.items() if key not in _LABEL_KEYS}
        if len(inputs) > 1:
            return Batch((), inputs, labels)
        inputs = tuple(inputs.values())
    return Batch(inputs if isinstance(inputs, list | tuple) else (inputs,), {}, labels)


def with_state(model: nn.Module, state: Any, name: str) -> nn.Module:
    """Return `state` if it is a model, or a copy of `model` that has this state dict."""
    if isinstance(state, nn.Module):
        return state
    if not isinstance(state, Mapping):
        raise InputError(
            f"{name} must be a torch.nn.Module or a state dict, got {type(state).__name__}"
        )
    other = copy.deepcopy(model)
    try:
        other.load_state_dict(state)
    except RuntimeError as error:
        raise InputError(f"{name} must be a state dict of this model. {error}") from None
    return other


class Reader:
    """Runs a model on its own device, and returns the chosen layers as matrices on the host.

    Attributes:
        weights: For a layer that a `Linear` reads, that module. Found on the first batch.
        classifier: The last `Linear` to run, if the model's output has its shape.
        logits: The model's output on the latest batch, if there is a classifier.
        precisions: Of each layer, as the model gave it.
    """

    def __init__(
        self, model: nn.Module, layers: str | Iterable[str] | None, layout: Layout
    ) -> None:
        if not isinstance(model, nn.Module):
            raise InputError(f"model must be a torch.nn.Module, got {type(model).__name__}")
        self.model, self.layout = model, layout
        self.modules, self.required = _chosen(model, layers)
        self.device = next(
            itertools.chain(model.parameters(), model.buffers(), [torch.empty(0)])
        ).device
        self.ambiguous = layout.channel_axis is None and any(
            isinstance(module, nn.Conv1d) for module in model.modules()
        )
        self.names: list[str] = []
        self.weights: dict[str, nn.Linear] = {}
        self.classifier: nn.Linear | None = None
        self.logits: torch.Tensor | None = None
        self.precisions: dict[str, Precision] = {}
        self._trial: _Trial | None = None
        self._seen: dict[str, np.ndarray | None] = {}
        self._skipped: set[str] = set()  # in a last batch of one, these can look like samples
        self._widths: dict[str, int] = {}
        self._size = 0
        self._mask: torch.Tensor | None = None

    def __call__(self, batch: Batch) -> dict[str, np.ndarray]:
        """Run one batch, inside `evaluating`."""
        args = [self._placed(value) for value in batch.args]
        kwargs = {key: self._placed(value) for key, value in batch.kwargs.items()}
        sample = _first_tensor([args, kwargs])
        if sample is None or sample.ndim == 0:
            raise InputError(
                "a batch must hold a tensor of inputs, got none; pass a DataLoader, not a Dataset"
            )
        self._seen, self._size, self._mask = {}, len(sample), kwargs.get("attention_mask")
        if not self.names:
            self._trial = _Trial(self.model, self.modules, Batch(args, kwargs, None), self._size)
        with _watching(self.modules, self._keep) as hooks:
            for module in () if self.names else self.model.modules():
                if isinstance(module, nn.Linear):
                    hooks.enter_context(module.register_forward_pre_hook(self._trace))
            self.logits = _first_tensor(self.model(*args, **kwargs))
        if not self.names and self._trial is not None:
            self._trial.check_inputs(self.logits)
        head = self.classifier
        if head is None or getattr(self.logits, "shape", ()) != (self._size, head.out_features):
            self.classifier = self.logits = None
        return self._checked({name: X for name, X in self._seen.items() if X is not None})

    def _placed(self, value: Any) -> Any:
        """A copy, since a model may overwrite its input."""
        return value.to(self.device, copy=True) if isinstance(value, torch.Tensor) else value

    def _keep(self, name: str, x: torch.Tensor | None) -> None:
        key, trial = _next_key(name, self._seen), None if self.names else self._trial
        if key in self._skipped:
            self._seen[key] = None
        elif (
            x is None
            or x.is_nested
            or x.shape[:1] != (self._size,)
            or (trial is not None and not trial.follows_samples(key, x))
        ):
            self._seen[key] = None
            self._skipped.add(key)
            if name in self.required:
                got = "no dense tensor" if x is None or x.is_nested else f"shape {tuple(x.shape)}"
                raise InputError(
                    f"{layer_name(key)} must give a tensor with the batch's {self._size} samples "
                    f"on its first axis, got {got}, where they are not. {_SEQUENCE_FIRST}"
                )
        else:
            self._seen[key] = matrix(layer_name(key), self._rows(key, x))
            self.precisions[key] = precision_of(x)

    def _rows(self, key: str, x: torch.Tensor) -> torch.Tensor:
        """Reduce on the device, and copy at once: a later in-place operation may overwrite x."""
        if x.ndim == 3 and self.ambiguous and self.layout.spatial != "flatten":
            raise InputError(
                f"{layer_name(key)} has shape {tuple(x.shape)} in a model with Conv1d; say where "
                "its features are, with channel_axis=1 (channels first) or channel_axis=-1"
            )
        if x.ndim > 2 and self.layout.spatial == "pool":
            x = (x.cpu() if x.is_mps else x).double()
        mask = None if self._mask is None or x.ndim != 3 else self._mask.to(x.device, torch.bool)
        return self.layout.rows(layer_name(key), x, mask).to("cpu", copy=True)

    def _trace(self, module: Any, args: Any) -> None:
        """A `Linear` reads a layer if its input has that layer's values."""
        self.classifier = module
        if args and args[0].ndim == 2:
            x = args[0].detach().cpu().double().numpy()
            tolerance = max(torch.finfo(args[0].dtype).eps, 1e-6) * np.abs(x).max(initial=0)
            for name, X in self._seen.items():
                if X is not None and X.shape == x.shape and np.abs(X - x).max() < tolerance:
                    self.weights.setdefault(name, module)

    def _checked(self, features: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        if silent := [name for name in self.required if name not in features]:
            raise InputError(
                f"{layer_name(silent[0])} did not run in the forward pass; "
                f"if it only holds other modules, choose '{silent[0]}.*'"
            )
        if not features:
            raise InputError(
                "none of the chosen layers gave a tensor with samples on its first axis. "
                + _SEQUENCE_FIRST
            )
        self.names = self.names or list(features)
        if changed := set(features) ^ set(self.names):
            raise InputError(f"{layer_name(min(changed))} must run in every batch, but did not")
        for name, X in features.items():
            if (width := self._widths.setdefault(name, X.shape[1])) != X.shape[1]:
                raise InputError(
                    f"{layer_name(name)} must have one width in every batch, got {width} and "
                    f"{X.shape[1]}; for inputs of varying size, use spatial='pool'"
                )
        return {name: features[name] for name in self.names}


class _Trial:
    """A run on another number of samples: an axis can have the batch's length by coincidence."""

    def __init__(
        self, model: nn.Module, modules: Mapping[str, nn.Module], batch: Batch, size: int
    ) -> None:
        self.size, self.count = size, 3 if size == 2 else 2
        self.shapes: dict[str, tuple[int, ...]] = {}
        self.output: torch.Tensor | None = None
        self.failure: Exception | None = None
        self.cut_time = False  # a sequence-first module found its sequence cut, not its batch
        args = [self._cut(value) for value in batch.args]
        kwargs = {key: self._cut(value) for key, value in batch.kwargs.items()}
        with _watching(modules, self._keep) as hooks, torch.random.fork_rng(devices=[]):
            for module in model.modules():
                if (
                    isinstance(module, nn.RNNBase | nn.MultiheadAttention)
                    and not module.batch_first
                ):
                    hooks.enter_context(module.register_forward_pre_hook(self._sequence))
            try:
                self.output = _first_tensor(model(*args, **kwargs))
            except Exception as error:  # a fixed batch size; the real run raises any other fault
                self.failure = error

    def follows_samples(self, key: str, x: torch.Tensor) -> bool:
        """Whether the first axis of x, which has the batch's length, is that of the samples."""
        if self.failure is None and key in self.shapes:
            return self.shapes[key][:1] == (self.count,)
        if x.ndim > 2 and self.size > 1 and self.size in x.shape[1:]:
            raise InputError(
                f"{layer_name(key)} has shape {tuple(x.shape)}, and did not run on {self.count} "
                "samples to show which axis holds them; use a batch size unlike its other axes"
            ) from self.failure
        return True

    def check_inputs(self, output: torch.Tensor | None) -> None:
        """Raise if cutting the inputs' first axis left the number of samples as it was."""
        shapes = [x.shape for x in (output, self.output) if x is not None and not x.is_nested]
        unmoved = len(shapes) == 2 and shapes[0] == shapes[1] and shapes[0][:1] == (self.size,)
        if unmoved or self.cut_time:
            raise InputError(
                "the inputs must have their samples on the first axis, but the model reads them "
                "from another; transpose inside the model, or build it with batch_first=True"
            )

    def _cut(self, value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        if value.is_nested or value.layout != torch.strided or value.shape[:1] != (self.size,):
            return value.clone()
        return value[torch.arange(self.count, device=value.device) % self.size]

    def _keep(self, name: str, x: torch.Tensor | None) -> None:
        self.shapes[_next_key(name, self.shapes)] = () if x is None or x.is_nested else x.shape

    def _sequence(self, module: nn.Module, args: Any) -> None:
        if args and getattr(args[0], "ndim", 0) == 3:
            self.cut_time |= args[0].shape[:2] == (self.count, self.size)


@contextmanager
def _watching(
    modules: Mapping[str, nn.Module], keep: Callable[[str, torch.Tensor | None], None]
) -> Iterator[ExitStack]:
    """Hand each layer's first tensor to `keep`. Further hooks may join the stack."""

    def before(name: str, module: nn.Module, args: Any, kwargs: Any) -> None:
        keep(name, _first_tensor([args, kwargs]))

    def after(name: str, module: nn.Module, args: Any, output: Any) -> None:
        keep(name, _first_tensor(output))

    with ExitStack() as hooks:
        for name, module in modules.items():
            if name.endswith(_INPUT):
                hook = module.register_forward_pre_hook(partial(before, name), with_kwargs=True)
            else:
                hook = module.register_forward_hook(partial(after, name))
            hooks.enter_context(hook)
        yield hooks


def _next_key(name: str, seen: Container[str]) -> str:
    keys = itertools.chain([name], (f"{name}#{call}" for call in itertools.count(2)))
    return next(key for key in keys if key not in seen)


@contextmanager
def evaluating(*models: nn.Module) -> Iterator[None]:
    """Evaluation mode without gradients. Modes and torch's CPU generator are put back after."""
    modes = [(module, module.training) for model in models for module in model.modules()]
    roots = [(model, model.training) for model in models]
    try:
        with torch.no_grad(), torch.random.fork_rng(devices=[]):
            for model in models:
                model.eval()
            yield
    finally:
        for model, training in roots:
            model.train(training)
        for module, training in modes:
            module.training = training


def _first_tensor(value: Any) -> torch.Tensor | None:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return next((x for x in map(_first_tensor, value) if x is not None), None)
    return value if isinstance(value, torch.Tensor) else None


def _blocks(module: nn.Module, prefix: str = "") -> Iterator[str]:
    """The children, with containers that have no forward pass opened."""
    for name, child in module.named_children():
        if isinstance(child, nn.ModuleList | nn.ModuleDict):
            yield from _blocks(child, f"{prefix}{name}.")
        else:
            yield prefix + name


def _chosen(model: nn.Module, layers: Any) -> tuple[dict[str, nn.Module], list[str]]:
    """The modules to read, and those of them that were named outright and so must give a value."""
    known = dict(model.named_modules(remove_duplicate=False))
    if layers is None:
        return {name: known[name] for name in list(_blocks(model)) or [""]}, []
    modules: dict[str, nn.Module] = {}
    required = []
    for layer in (
        layers if isinstance(layers, Iterable) and not isinstance(layers, str) else [layers]
    ):
        pattern = str(layer).removesuffix(_INPUT)
        suffix, depth = str(layer)[len(pattern) :], pattern.count(".")
        required += [str(layer)] * (pattern in known)
        names = [n for n in known if n and n.count(".") == depth and fnmatchcase(n, pattern)]
        if not names and pattern not in known:
            nearest = ", ".join(map(repr, difflib.get_close_matches(pattern, known, 5, 0)))
            raise InputError(f"the model has no {layer_name(pattern)}; the nearest are {nearest}")
        modules |= {name + suffix: known[name] for name in names or [pattern]}
    return modules, required
