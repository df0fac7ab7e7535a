"""Hooks that hand over the tensors of the chosen layers as they are computed."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial

from torch import Tensor, nn

from collapsetheory.measure._models.layers import INPUT_SUFFIX
from collapsetheory.measure._models.nested import first_tensor


class CallNames:
    """Names the calls of modules within one forward pass: "relu", "relu#2", and so on."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def next(self, name: str) -> str:
        """Count one more call, and return its name."""
        self._counts[name] += 1
        count = self._counts[name]
        return name if count == 1 else f"{name}#{count}"


@contextmanager
def watching(
    modules: Mapping[str, nn.Module], keep: Callable[[str, Tensor | None], None]
) -> Iterator[None]:
    """For one forward pass, call ``keep(layer, tensor)``, with None for no dense tensor."""
    calls = CallNames()

    def hand_over(name: str, value: object) -> None:
        tensor = first_tensor(value)
        keep(calls.next(name), None if tensor is None or tensor.is_nested else tensor)

    def before(name: str, module: nn.Module, args: object, kwargs: object) -> None:
        hand_over(name, [args, kwargs])

    def after(name: str, module: nn.Module, args: object, output: object) -> None:
        hand_over(name, output)

    with ExitStack() as hooks:
        for name, module in modules.items():
            if name.endswith(INPUT_SUFFIX):
                hook = module.register_forward_pre_hook(partial(before, name), with_kwargs=True)
            else:
                hook = module.register_forward_hook(partial(after, name))
            hooks.enter_context(hook)
        yield
