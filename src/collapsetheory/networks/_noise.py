"""Noise injection nodes, and attaching them to a model."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, TypeAlias

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from collapsetheory._core.checks import number, positive, whole
from collapsetheory._core.errors import InputError
from collapsetheory.networks._evaluation import in_mode

Noise: TypeAlias = Annotated[Tensor, "sample"]
NoisyLayer: TypeAlias = nn.Linear | nn.Conv1d | nn.Conv2d | nn.Conv3d

_ATTRIBUTE = "noise_node"  # under which a layer holds its node
_NAMES_SUGGESTED = 5


class NoiseNode(nn.Module):
    """Adds εw in training: one ε ~ N(0, σ²) for each sample, times a trained tensor w.

    It is a regulariser against noise in the inputs. In evaluation mode it returns its input itself.
    The input's first axis runs over samples and its last axes have w's shape. Put the node after a
    dense layer, or before a convolution.

    Source: Levi et al., Noise Injection Node Regularization for Robust Learning, arXiv 2210.15764.

    Args:
        shape: Of w: the features of a dense layer, or (channels, height, width).
        sigma: Standard deviation of ε.
        scale: w starts uniform on ±`scale`. The default is 1/√(entries of w).

    Examples:
        >>> node, z = NoiseNode(3, sigma=10.0), torch.zeros(5, 3)
        >>> int(torch.linalg.matrix_rank(node(z))), node.eval()(z) is z
        (1, True)
    """

    def __init__(
        self, shape: int | Sequence[int], sigma: float, scale: float | None = None
    ) -> None:
        super().__init__()
        if not isinstance(shape, Sequence):
            shape = [shape]
        sizes = [whole("shape", size) for size in shape]
        bound = math.prod(sizes) ** -0.5 if scale is None else positive("scale", scale)
        self.sigma = number("sigma", sigma, least=0)
        self.weight = nn.Parameter(torch.empty(sizes).uniform_(-bound, bound))
        self._held: Noise | None = None
        self._hook: RemovableHandle | None = None  # set while `attach_noise` has it on a layer

    def forward(self, inputs: Tensor) -> Tensor:
        """Return inputs + εw."""
        if not self.training and self._held is None:
            return inputs
        shape_of_a_sample = inputs.shape[1:]
        if shape_of_a_sample[-self.weight.ndim :] != self.weight.shape:
            sizes = ", ".join(str(size) for size in self.weight.shape)
            raise InputError(
                f"a noise node needs the shape (samples, ..., {sizes}), got {tuple(inputs.shape)}"
            )
        one_number_a_sample = [len(inputs)] + [1 for _ in shape_of_a_sample]
        return inputs + self._noise(inputs).reshape(one_number_a_sample) * self.weight

    @contextmanager
    def held(self, noise: Noise) -> Iterator[None]:
        """Within this block use `noise`, (samples,), as ε, in training and in evaluation mode."""
        before = self._held
        self._held = noise
        try:
            yield
        finally:
            self._held = before

    def extra_repr(self) -> str:
        """Return what `repr` shows."""
        return f"shape={tuple(self.weight.shape)}, sigma={self.sigma}"

    def _noise(self, inputs: Tensor) -> Noise:
        if self._held is None:
            return inputs.new_empty(len(inputs)).normal_(0, self.sigma)
        if self._held.shape != inputs.shape[:1]:
            raise InputError(
                f"noise must have shape ({len(inputs)},), one number for each row of the node's "
                f"input {tuple(inputs.shape)}, got {tuple(self._held.shape)}"
            )
        return self._held

    # The hooks are methods, not closures, so that a copy of a model uses its own node.
    def _after(self, layer: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
        noisy: Tensor = self(output)
        return noisy

    def _before(self, layer: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        return (self(inputs[0]), *inputs[1:])


def attach_noise(model: nn.Module, layer: str, sigma: float, example: Tensor) -> NoiseNode:
    """Give one layer of `model` a noise node, in place, and return the node.

    A dense layer becomes Wx + b + εw, and a convolution takes x + εw. w starts uniform on
    ±1/√(entries of x), as a dense layer's own weights do by default. It joins
    ``model.parameters()``, so make the optimiser afterwards.

    Args:
        model: Any module.
        layer: The name, as in ``model.named_modules()``, of a `Linear` or a `Conv1d` to `Conv3d`.
        sigma: Standard deviation of ε.
        example: A batch of inputs. The model runs on it once, which gives w's shape.

    Examples:
        >>> model = nn.Sequential(nn.Linear(4, 3), nn.ReLU(), nn.Linear(3, 2))
        >>> attach_noise(model, "0", 5.0, torch.zeros(1, 4))
        NoiseNode(shape=(3,), sigma=5.0)
    """
    module = _layer_named(model, layer)
    if hasattr(module, _ATTRIBUTE):
        raise InputError(f"layer {layer!r} has a noise node already; call detach_noise first")
    input_shape = _shape_of_an_input(model, module, example)
    if input_shape is None:
        raise InputError(f"the model never calls layer {layer!r}; choose a layer that it calls")
    weight = module.weight
    axes_of_one_input = weight.ndim - 1
    if len(input_shape) < axes_of_one_input:
        raise InputError(
            f"example must be a batch, got shape {tuple(example.shape)}; pass example[None]"
        )
    if isinstance(module, nn.Linear):
        node = NoiseNode(len(weight), sigma, scale=input_shape[-1] ** -0.5)
        node._hook = module.register_forward_hook(node._after)
    else:
        node = NoiseNode(input_shape, sigma)
        node._hook = module.register_forward_pre_hook(node._before)
    node.to(weight.device, weight.dtype).train(module.training)
    module.add_module(_ATTRIBUTE, node)
    return node


def detach_noise(model: nn.Module) -> dict[str, NoiseNode]:
    """Take off every node that `attach_noise` put on, and return them by their layers' names.

    The model's `state_dict` then loads into the original architecture.

    Examples:
        >>> model = nn.Sequential(nn.Linear(4, 3))
        >>> node = attach_noise(model, "0", 5.0, torch.zeros(1, 4))
        >>> detach_noise(model) == {"0": node}, list(model.state_dict())
        (True, ['0.weight', '0.bias'])
    """
    nodes = {}
    for name, module in list(model.named_modules()):
        node = getattr(module, _ATTRIBUTE, None)
        if isinstance(node, NoiseNode) and node._hook is not None:
            node._hook.remove()
            node._hook = None
            delattr(module, _ATTRIBUTE)
            nodes[name] = node
    return nodes


def _layer_named(model: nn.Module, name: str) -> NoisyLayer:
    layers = {key: layer for key, layer in model.named_modules() if isinstance(layer, NoisyLayer)}
    if name not in layers:
        raise InputError(
            "layer must name a dense or convolutional layer, such as "
            f"{list(layers)[:_NAMES_SUGGESTED]}, got {name!r}"
        )
    return layers[name]


def _shape_of_an_input(model: nn.Module, layer: nn.Module, example: Tensor) -> torch.Size | None:
    """Run the model, and return one sample's shape at `layer`, or None if that is never called."""
    shapes: list[torch.Size] = []

    def note_shape(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        shapes.append(inputs[0].shape[1:])

    probe = layer.register_forward_pre_hook(note_shape)
    with probe, torch.no_grad(), in_mode(model, training=False):
        model(example)
    return shapes[0] if shapes else None
