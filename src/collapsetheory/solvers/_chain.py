"""A batch of matrix chains with explicit gradients, in buffers that are allocated once."""

from collections.abc import Sequence

import torch
from torch import Tensor

_cut = torch.ops.aten.threshold_backward.grad_input  # zeroes a gradient where the ReLU is off


class Chain:
    """Many networks ``[X, W1, W2, ...]``, and the product of each with ReLUs in between.

    Every array has one run in each index of its first axis. All parameters lie in one flat vector,
    so that an optimiser's step is a few operations whatever the depth.

    Args:
        parameters: X, then the matrices that follow it, then any parameters outside the chain.
        relus: For each matrix, whether a ReLU follows it.
    """

    def __init__(self, parameters: Sequence[Tensor], relus: Sequence[bool]) -> None:
        self.shapes = [x.shape for x in parameters]
        self.theta = self.flatten(parameters)
        self.gradient = torch.zeros_like(self.theta)
        self.parameters, self.gradients = self.split(self.theta), self.split(self.gradient)
        X, *matrices = self.parameters[: len(relus) + 1]
        self.layers = [X, *(X.new_empty(*W.shape[:2], X.shape[2]) for W in matrices)]
        self.output = self.layers[-1]
        # The backward pass uses two buffers in turn, which keeps it in the cache.
        pool = X.new_empty(2, max(H.numel() for H in self.layers))
        deltas = [pool[l % 2, : H.numel()].view(H.shape) for l, H in enumerate(self.layers)]
        deltas[0], self.delta = self.gradients[0], deltas[-1]
        self._up = list(zip(matrices, self.layers, self.layers[1:], relus, strict=False))
        self._down = [
            (deltas[l + 1], H, relu, below.mT, self.gradients[l + 1], W.mT, deltas[l])
            for l, (W, below, H, relu) in enumerate(self._up)
        ][::-1]

    def flatten(self, parts: Sequence[Tensor]) -> Tensor:
        """Lay out one tensor for each parameter, broadcast to its shape, as `theta` is."""
        return torch.cat([x.expand(s).reshape(-1) for x, s in zip(parts, self.shapes, strict=True)])

    def split(self, flat: Tensor) -> list[Tensor]:
        """Return views of a flat vector in the shapes of the parameters."""
        pieces = flat.split([shape.numel() for shape in self.shapes])
        return [x.view(shape) for x, shape in zip(pieces, self.shapes, strict=True)]

    def forward(self) -> None:
        """Fill `layers`, the last of which is `output`."""
        for W, below, H, relu in self._up:
            torch.bmm(W, below, out=H)
            if relu:
                H.relu_()

    def backward(self) -> None:
        """Fill `gradients` from `delta`, the gradient with respect to `output`."""
        for delta, H, relu, below_t, gradient, W_t, delta_below in self._down:
            if relu:
                _cut(delta, H, 0, grad_input=delta)
            torch.bmm(delta, below_t, out=gradient)
            torch.bmm(W_t, delta, out=delta_below)
