"""What the two contrasts share: descent with momentum by autograd, and the error rate."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Self

import torch
from torch import Tensor

from collapsetheory._core.checks import positive, whole
from collapsetheory._core.errors import InputError
from collapsetheory.multiview.model._networks import accuracy

TEST_SAMPLES = 10_000

_MOMENTUM = 0.9


@dataclass(frozen=True)
class MomentumDescent:
    """Full-batch gradient descent with momentum, for so many steps at one rate."""

    steps: int
    lr: float

    @classmethod
    def checked(cls, steps: int, lr: float) -> Self:
        """Return the descent with a user's arguments."""
        return cls(whole("steps", steps, 0), positive("lr", lr))

    def minimise(self, loss: Callable[[], Tensor], weight: Tensor) -> None:
        """Change `weight` in place, to lower a loss that depends on it."""
        optimiser = torch.optim.SGD([weight], self.lr, _MOMENTUM)
        with torch.enable_grad():
            for _ in range(self.steps):
                optimiser.zero_grad()
                torch.autograd.backward(loss())
                optimiser.step()
        if not weight.isfinite().all():
            raise InputError("training overflowed; lower lr, init_scale or the strengths")


def mean_error(
    logits: Annotated[Tensor, "...", "sample", "class"], labels: Annotated[Tensor, "sample"]
) -> float:
    """Return the share of wrong answers, over all samples and models."""
    return 1 - accuracy(logits, labels).mean().item()
