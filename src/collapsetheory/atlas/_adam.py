"""Adam on all the weights of a few collapsed networks at once, in numpy."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from collapsetheory.theory.blocks import Factors

Float = TypeVar("Float", np.float32, np.float64)

_WARM_UP = 0.1  # the share of the steps in which the rate rises; it then falls to zero
_MEAN_MEMORY, _SQUARE_MEMORY = 0.9, 0.99
_EPSILON = 1e-8


def adam(
    starts: Sequence[Factors],
    write_gradient: Callable[[list[NDArray[Float]], list[NDArray[Float]]], None],
    steps: int,
    rate: float,
    dtype: type[Float],
) -> list[Factors]:
    """Return each network's matrices after some steps.

    Args:
        starts: The networks. Their shapes may differ.
        write_gradient: Takes a stack (network, row, column) of each matrix, and one to write to.
        steps: How many to take.
        rate: The largest, as a share of the root mean square of the first matrix's entries.
        dtype: In which the steps are taken.
    """
    shapes = np.max([[matrix.shape for matrix in weights] for weights in starts], axis=0).tolist()
    values = np.zeros((len(starts), sum(map(math.prod, shapes))), dtype=dtype)
    gradient, mean, square = (np.zeros_like(values) for _ in range(3))
    stacks, gradients = _split(values, shapes), _split(gradient, shapes)
    for position, weights in enumerate(starts):
        for stack, matrix in zip(stacks, weights, strict=True):
            stack[position, : len(matrix), : matrix.shape[1]] = matrix

    rates = np.array([[rate * np.sqrt(np.mean(first**2))] for first, *_ in starts], dtype=dtype)
    for step in range(1, steps + 1):
        write_gradient(stacks, gradients)
        mean += (1 - _MEAN_MEMORY) * (gradient - mean)
        square += (1 - _SQUARE_MEMORY) * (gradient * gradient - square)
        schedule = min(1, step / steps / _WARM_UP) * (1 - step / steps) ** 2
        unbiased = math.sqrt(1 - _SQUARE_MEMORY**step) / (1 - _MEAN_MEMORY**step)
        values -= schedule * unbiased * rates * mean / (np.sqrt(square) + _EPSILON)

    return [
        [
            stack[position, : len(matrix), : matrix.shape[1]].astype(float)
            for stack, matrix in zip(stacks, weights, strict=True)
        ]
        for position, weights in enumerate(starts)
    ]


def _split(values: NDArray[Float], shapes: Sequence[Sequence[int]]) -> list[NDArray[Float]]:
    """Views of each network's entries as its matrices."""
    ends = np.cumsum([math.prod(shape) for shape in shapes])
    parts = np.split(values, ends[:-1], axis=1)
    return [part.reshape(-1, *shape) for part, shape in zip(parts, shapes, strict=True)]
