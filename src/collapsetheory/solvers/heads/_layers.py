"""Reading a head's layers from its trace, if they are those of a problem.

A problem's hidden layer is a `Linear`, an activation, a shortcut around both and a LayerNorm, in
that order, where all but the first may be absent. Each call in the trace extends the `Network` that
led to its input by one of these steps.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor, fx, nn
from torch.nn import functional

from collapsetheory._core.errors import InputError
from collapsetheory.solvers.heads._replica import shared_weights_error
from collapsetheory.solvers.heads._tracing import Trace, trace_of, unstated_error

NO_ACTIVATION = 1.0  # as a slope below zero

# Functions, and the names of methods.
_RELUS = (functional.relu, torch.relu, torch.relu_, "relu", "relu_")
_LEAKY_RELUS = (functional.leaky_relu, functional.leaky_relu_)
_SUMS = (operator.add, operator.iadd, torch.add, "add", "add_")
_RESHAPES = (torch.flatten, torch.reshape, "flatten", "reshape", "view")
_COPIES = (torch.clone, "clone", "contiguous")

_DEFAULT_SLOPE = nn.LeakyReLU().negative_slope


@dataclass(frozen=True)
class Layer:
    """A `Linear`, and what follows it before the next.

    Attributes:
        call: The call of the `Linear`, in the trace.
        place: How a message names it.
        weight: Its matrix.
        bias: Its bias, if it has one.
        slope: That of its activation below zero.
        residual: Whether a shortcut goes around both.
        norm_eps: The ε of the LayerNorm that ends the layer, if one does.
    """

    call: fx.Node
    place: str
    weight: Tensor = field(compare=False)
    bias: Tensor | None = field(compare=False)
    slope: float = NO_ACTIVATION
    residual: bool = False
    norm_eps: float | None = None


@dataclass(frozen=True)
class Network:
    """What a head has done to its input, up to some call.

    Attributes:
        norm_eps: The ε of a LayerNorm on the input, if there is one.
        layers: The layers after that.
        reshapes: The places that reshape, which are taken to change no sample's features.
        flattens_input: Whether one of them comes before all else.
        has_dropout: Whether a dropout was passed over, as it is in evaluation.
    """

    norm_eps: float | None = None
    layers: tuple[Layer, ...] = ()
    reshapes: tuple[str, ...] = field(default=(), compare=False)
    flattens_input: bool = field(default=False, compare=False)
    has_dropout: bool = field(default=False, compare=False)

    def ending_in(self, layer: Layer) -> "Network":
        """Return this network with another last layer."""
        return replace(self, layers=(*self.layers[:-1], layer))


def network_of(head: nn.Module) -> Network:
    """Return a head's layers, or raise an error that names the first that no problem has."""
    trace = trace_of(head)
    first, *calls, last = trace.graph.nodes
    # A refusal counts only if it reaches the outputs: x.size(0) is no layer, and does no harm.
    results: dict[fx.Node, Network | InputError] = {first: Network()}
    for call in calls:
        if any(source in results for source in call.all_input_nodes):
            try:
                results[call] = _after(call, results, trace)
            except InputError as refusal:
                results[call] = refusal
    outputs = last.args[0]
    if not isinstance(outputs, fx.Node) or outputs not in results:
        raise InputError(
            f"head must return one tensor that depends on its input, got {type(outputs).__name__}; "
            "wrap it in a module that returns the outputs alone"
        )
    network = results[outputs]
    if isinstance(network, InputError):
        raise network
    _check_last_layer(network)
    _check_hidden_layers(network)
    return network


def _after(call: fx.Node, results: dict[fx.Node, Network | InputError], trace: Trace) -> Network:
    """Return the network that ends with `call`."""
    place, function = trace.places[call], call.target
    sources = [results[source] for source in call.all_input_nodes if source in results]
    if function in _RESHAPES:
        sources = sources[:1]  # the others are sizes
    inputs = []
    for source in sources:
        if isinstance(source, InputError):
            raise source
        inputs.append(source)
    network = inputs[0]

    if function is functional.linear:
        return replace(network, layers=(*network.layers, _linear(call, network, trace)))
    if function in _RELUS:
        return _activated(network, 0.0, place)
    if function in _LEAKY_RELUS:
        return _activated(network, _argument(call, 1, "negative_slope", _DEFAULT_SLOPE), place)
    if function is functional.layer_norm:
        return _normalised(network, call, place)
    if function in _SUMS and len(inputs) == 2 and call.kwargs.get("alpha", 1) == 1:
        shortcut, branch = sorted(inputs, key=lambda one: len(one.layers))
        return _with_shortcut(shortcut, branch, place)
    if function in _RESHAPES:
        flattens_input = network.flattens_input or network == Network()
        return replace(network, reshapes=(*network.reshapes, place), flattens_input=flattens_input)
    if function is functional.dropout and not call.kwargs["training"]:
        return replace(network, has_dropout=network.has_dropout or bool(call.kwargs["p"]))
    if function in _COPIES:
        return network
    name = getattr(function, "__name__", function)
    raise unstated_error(f"the call of {name} in {place}")


def _argument(call: fx.Node, position: int, name: str, default: object = None) -> object:
    return call.args[position] if position < len(call.args) else call.kwargs.get(name, default)


def _linear(call: fx.Node, before: Network, trace: Trace) -> Layer:
    place = trace.places[call]

    def parameter(node: object) -> Tensor:
        if not isinstance(node, fx.Node) or node not in trace.parameters:
            raise InputError(
                f"the weight and bias of {place} must be parameters, as weight decay acts on "
                "those; got one that is fixed or computed, as by weight normalisation or pruning"
            )
        tensor = trace.parameters[node]
        for earlier in before.layers:
            if tensor is earlier.weight or tensor is earlier.bias:
                later = "its second use" if place == earlier.place else place
                raise shared_weights_error(earlier.place, later)
        return tensor

    weight, bias = _argument(call, 1, "weight"), _argument(call, 2, "bias")
    return Layer(call, place, parameter(weight), None if bias is None else parameter(bias))


def _activated(network: Network, slope: object, place: str) -> Network:
    if not isinstance(slope, int | float) or not 0 <= slope <= 1:
        raise InputError(f"the negative slope of {place} must be from 0 to 1, got {slope}")
    if not network.layers:
        raise InputError(
            f"the activation in {place} must follow a Linear, but it comes before the first; "
            "let the head start after it, and pass its outputs as H"
        )
    last = network.layers[-1]
    if last.residual or last.norm_eps is not None:
        raise InputError(
            f"the activation in {place} must directly follow a Linear, but it follows a "
            f"{'shortcut' if last.norm_eps is None else 'LayerNorm'}, which the theory cannot state"
        )
    return network.ending_in(replace(last, slope=last.slope * slope))


def _normalised(network: Network, call: fx.Node, place: str) -> Network:
    if call.kwargs["weight"] is not None or call.kwargs["bias"] is not None:
        raise InputError(
            f"the LayerNorm in {place} must have no gain or shift, which the theory cannot state; "
            "train it with elementwise_affine=False"
        )
    eps, shape = call.kwargs["eps"], _argument(call, 1, "normalized_shape")
    earlier = network.layers[-1].norm_eps if network.layers else network.norm_eps
    spans_samples = isinstance(shape, tuple | list) and len(shape) > 1
    if earlier is not None or spans_samples or not isinstance(eps, int | float):
        raise unstated_error(f"a second LayerNorm in a row or one over several axes, in {place}")
    if not network.layers:
        return replace(network, norm_eps=eps)
    return network.ending_in(replace(network.layers[-1], norm_eps=eps))


def _with_shortcut(shortcut: Network, branch: Network, place: str) -> Network:
    if branch.layers and replace(branch, layers=branch.layers[:-1]) == shortcut:
        last = branch.layers[-1]
        if not last.residual and last.norm_eps is None:
            return branch.ending_in(replace(last, residual=True))
    raise InputError(
        f"the sum in {place} must be a block x + relu(linear(x)), with one Linear and any "
        "LayerNorm after the sum; the theory cannot state another"
    )


def _check_last_layer(network: Network) -> None:
    if not network.layers:
        raise InputError("head must have a Linear, got none")
    last = network.layers[-1]
    if last.slope != NO_ACTIVATION or last.residual or last.norm_eps is not None:
        raise InputError(
            f"head must end in a plain Linear, but {last.place} is followed by "
            f"{_activation(last)}, {_shortcut(last)} and {_norm(last.norm_eps)}"
        )


def _check_hidden_layers(network: Network) -> None:
    """A problem has one kind of hidden layer, and normalises its input as it does those."""
    hidden = network.layers[:-1]
    traits: list[Callable[[Layer], str]] = [_activation, _shortcut]
    for layer in hidden:
        for trait in traits:
            if trait(layer) != trait(hidden[0]):
                raise InputError(
                    f"the hidden layers must be alike, but {hidden[0].place} has "
                    f"{trait(hidden[0])} and {layer.place} has {trait(layer)}; let the head start "
                    "where they are, and pass that part's input as H"
                )
        if layer.norm_eps != network.norm_eps:
            raise InputError(
                "LayerNorm must be on the input and after every hidden layer, or nowhere; the "
                f"input has {_norm(network.norm_eps)} and {layer.place} has {_norm(layer.norm_eps)}"
            )


def _activation(layer: Layer) -> str:
    named = {0.0: "a ReLU", NO_ACTIVATION: "no activation"}
    return named.get(layer.slope, f"a LeakyReLU of slope {layer.slope}")


def _shortcut(layer: Layer) -> str:
    return "a shortcut" if layer.residual else "no shortcut"


def _norm(eps: float | None) -> str:
    return "no LayerNorm" if eps is None else f"a LayerNorm with eps={eps}"
