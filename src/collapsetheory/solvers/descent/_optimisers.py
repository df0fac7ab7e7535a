"""Optimisers on one flat vector. Each takes the same steps as its `torch.optim` namesake."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

# How many vectors like the parameters each keeps.
STATE_SIZES = {"gd": 0, "momentum": 1, "adam": 2}
MOMENTUM = 0.9


def updater(
    name: str,
    theta: Tensor,
    gradient: Tensor,
    rate: Tensor,
    state: Sequence[Tensor],
    count: Tensor,
    memory: float = 0.999,
) -> Callable[[], None]:
    """Return a function that takes one step in place, and may overwrite `gradient`.

    `rate` broadcasts against `theta`. `count` holds the number of steps taken, on the device and
    in float64, and `memory` is Adam's second beta.
    """

    def descend() -> None:
        theta.addcmul_(rate, gradient, value=-1)

    def roll() -> None:
        torch.add(gradient, state[0], alpha=MOMENTUM, out=state[0])
        theta.addcmul_(rate, state[0], value=-1)

    betas = count.new_tensor([MOMENTUM, memory])

    def adam() -> None:
        mean, square = state
        mean.lerp_(gradient, 1 - MOMENTUM)
        square.mul_(memory).addcmul_(gradient, gradient, value=1 - memory)
        first, second = 1 - betas ** count.add_(1)
        torch.div(square, second, out=gradient).sqrt_().add_(1e-8).mul_(first)
        theta.addcmul_(rate, torch.div(mean, gradient, out=gradient), value=-1)

    return {"gd": descend, "momentum": roll, "adam": adam}[name]
