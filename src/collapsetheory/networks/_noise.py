"""Noise injection nodes, and attaching them to a model."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from collapsetheory._core.checks import number, positive, whole
from collapsetheory._core.errors import InputError
from collapsetheory.networks._evaluation import in_mode

_ATTRIBUTE = "noise_node"
_CONVOLUTIONS = (nn.Conv1d, nn.Conv2d, nn.Conv3d)


class NoiseNode(nn.Module):
    """Adds εw in training: one ε ~ N(0, σ²) for each sample, times a trained tensor w.

    In evaluation mode it returns its input itself. The input's first axis runs over samples and its
    last axes have w's shape. Put the node after a dense layer, or before a convolution.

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
        sizes = [whole("shape", n) for n in (shape if isinstance(shape, Sequence) else [shape])]
        bound = math.prod(sizes) ** -0.5 if scale is None else positive("scale", scale)
        self.sigma = number("sigma", sigma, 0)
        self.weight = nn.Parameter(torch.empty(sizes).uniform_(-bound, bound))
        self._held: Tensor | None = None
        self._hook: RemovableHandle | None = None

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.training and self._held is None:
            return inputs
        shape = self.weight.shape
        if inputs.shape[1:][-len(shape) :] != shape:
            raise InputError(
                f"a noise node needs the shape (samples, ..., {', '.join(map(str, shape))}), "
                f"got {tuple(inputs.shape)}"
            )
        noise = self._held
        if noise is None:
            noise = inputs.new_empty(len(inputs)).normal_(0, self.sigma)
        elif noise.shape != inputs.shape[:1]:
            raise InputError(
                f"noise must have shape ({len(inputs)},), one number for each row of the node's "
                f"input {tuple(inputs.shape)}, got {tuple(noise.shape)}"
            )
        return inputs + noise.reshape(-1, *[1] * (inputs.ndim - 1)) * self.weight

    @contextmanager
    def held(self, noise: Tensor) -> Iterator[None]:
        """Within this block use `noise`, (samples,), as ε, in training and in evaluation mode."""
        before, self._held = self._held, noise
        try:
            yield
        finally:
            self._held = before

    def extra_repr(self) -> str:
        return f"shape={tuple(self.weight.shape)}, sigma={self.sigma}"

    # The hooks are methods, not closures, so that a copy of a model uses its own node.
    def _after(self, layer: nn.Module, inputs: tuple[Any, ...], output: Tensor) -> Tensor:
        return self(output)

    def _before(self, layer: nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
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
        >>> list(detach_noise(model))
        ['0']
    """
    layers = {
        name: module
        for name, module in model.named_modules()
        if isinstance(module, (nn.Linear, *_CONVOLUTIONS))
    }
    if layer not in layers:
        raise InputError(
            f"layer must name a dense or convolutional layer, such as {list(layers)[:5]}, "
            f"got {layer!r}"
        )
    module = layers[layer]
    if hasattr(module, _ATTRIBUTE):
        raise InputError(f"layer {layer!r} has a noise node already; call detach_noise first")
    shapes = []
    probe = module.register_forward_pre_hook(lambda _, inputs: shapes.append(inputs[0].shape[1:]))
    with probe, torch.no_grad(), in_mode(model, training=False):
        model(example)
    if not shapes:
        raise InputError(f"the model never calls layer {layer!r}; choose a layer that it calls")
    dense = isinstance(module, nn.Linear)
    weight = module.weight
    if len(shapes[0]) < weight.ndim - 1:
        raise InputError(
            f"example must be a batch, got shape {tuple(example.shape)}; pass example[None]"
        )
    node = NoiseNode(
        len(weight) if dense else shapes[0], sigma, shapes[0][-1] ** -0.5 if dense else None
    )
    module.add_module(_ATTRIBUTE, node.to(weight.device, weight.dtype).train(module.training))
    if dense:
        node._hook = module.register_forward_hook(node._after)
    else:
        node._hook = module.register_forward_pre_hook(node._before)
    return node


def detach_noise(model: nn.Module) -> dict[str, NoiseNode]:
    """Take off every node that `attach_noise` put on, and return them by their layers' names."""
    nodes = {}
    for name, module in list(model.named_modules()):
        node = getattr(module, _ATTRIBUTE, None)
        if isinstance(node, NoiseNode) and node._hook is not None:
            node._hook.remove()
            node._hook = None
            delattr(module, _ATTRIBUTE)
            nodes[name] = node
    return nodes
