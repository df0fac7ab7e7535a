"""Recording the functions that a head's forward pass calls, with torch.fx.

Every module is traced through, torch's own too. So ``nn.ReLU()``, ``F.relu`` and a user's subclass
all come out as the same call, and only functions need to be recognised.
"""

from collections.abc import Callable
from typing import NamedTuple

from torch import fx, nn

from collapsetheory._core.errors import InputError

_STATED = (
    "from_torch takes Linear, ReLU, LeakyReLU, LayerNorm without gain or shift, Dropout, Identity, "
    "Flatten and blocks x + relu(linear(x)). Pass the part of the head that has only those"
)


class Trace(NamedTuple):
    """A forward pass.

    Attributes:
        graph: Its calls, in order.
        places: How a message names the module that made each call.
        parameters: The parameter for which a node stands, if it stands for one.
    """

    graph: fx.Graph
    places: dict[fx.Node, str]
    parameters: dict[fx.Node, nn.Parameter]


def trace_of(head: nn.Module) -> Trace:
    """Trace ``head(x)``, without its hooks."""
    root = nn.Sequential(head)  # so that further arguments of its forward keep their defaults
    tracer = _Tracer(head)
    try:
        graph = tracer.trace(root)
    except Exception as error:  # a forward pass that needs real values can fail in any way
        module = tracer.running[-1]
        place = tracer.place_of(module)
        if type(module).__module__.startswith("torch."):
            raise unstated_error(place) from None
        raise InputError(
            f"the forward pass of {place} must be one that torch.fx can trace, but: {error}. "
            "Put its layers into an nn.Sequential"
        ) from None
    by_name = dict(root.named_parameters())
    attributes = [node for node in graph.nodes if node.op == "get_attr"]
    parameters = {node: by_name[node.target] for node in attributes if node.target in by_name}
    return Trace(graph, tracer.places, parameters)


def unstated_error(what: str) -> InputError:
    """Return the refusal of a layer or a function that no problem has."""
    return InputError(f"the theory cannot state {what}. {_STATED}")


def described(name: str | None, module: nn.Module) -> str:
    """Return how a message names a module, whose `name` is None unless it is part of the head.

    Examples:
        >>> described("blocks.1", nn.GELU()), described("", nn.GELU())
        ("layer 'blocks.1' (GELU)", 'the head (GELU)')
    """
    kind = type(module).__name__
    if name is None:
        return f"a {kind}"
    return f"layer {name!r} ({kind})" if name else f"the head ({kind})"


class _Tracer(fx.Tracer):
    """Notes which module is running as each call is made."""

    def __init__(self, head: nn.Module) -> None:
        super().__init__()
        self._names = {module: name for name, module in head.named_modules()}
        self.running = [head]
        self.places: dict[fx.Node, str] = {}

    def place_of(self, module: nn.Module) -> str:
        return described(self._names.get(module), module)

    def call_module(
        self,
        m: nn.Module,
        forward: Callable[..., object],
        args: tuple[object, ...],
        kwargs: dict[str, object],
    ) -> object:
        self.running.append(m)
        result = m.forward(*args, **kwargs)  # `forward` would hand the hooks fx's placeholders
        self.running.pop()
        return result

    def proxy(self, node: fx.Node) -> fx.Proxy:
        self.places[node] = self.place_of(self.running[-1])
        return super().proxy(node)
