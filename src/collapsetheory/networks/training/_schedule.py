"""The settings of a training run, and its learning rate at each step."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

from collapsetheory._core.checks import whole
from collapsetheory.networks._settings import (
    CheckedSettings,
    Count,
    CountFromZero,
    Flag,
    NonNegative,
    Positive,
    Share,
)

_LARGEST_SHIFT = 64
# He et al. multiply the rate by this factor at each of these shares of the run.
_DROP_FACTOR = 0.1
_DROPS_AT = (0.5, 0.75)


@dataclass(frozen=True, kw_only=True)
class Schedule(CheckedSettings):
    """The settings of minibatch SGD.

    Attributes:
        steps: Number of updates.
        lr: Peak learning rate.
        batch: Samples in a step. An epoch leaves out the samples that do not fill a batch.
        momentum: As in `torch.optim.SGD`.
        weight_decay: As in `torch.optim.SGD`, on every parameter.
        warmup: Steps over which the rate rises linearly.
        decay: "cosine", "constant", or "steps": a tenth at half of the steps, a hundredth at 3/4.
        shift: If not 0, images are moved by up to this many pixels and mirrored at random.
        mixed_precision: Compute the loss under bfloat16 autocast. Without it, a GPU computes in
            true float32, and not in TF32.
    """

    steps: Count
    lr: Positive = 0.1
    batch: Count = 128
    momentum: Share = 0.9
    weight_decay: NonNegative = 0.0
    warmup: CountFromZero = 0
    decay: Literal["cosine", "constant", "steps"] = "cosine"
    shift: Annotated[int, partial(whole, least=0, most=_LARGEST_SHIFT)] = 0
    mixed_precision: Flag = False

    def rate(self, step: int) -> float:
        """Return the learning rate of a step, counted from 0: `lr` × the decay × the warm-up.

        Examples:
            >>> Schedule(steps=100, lr=0.2).rate(50)
            0.1
        """
        warmed_up = min(1, (step + 1) / max(self.warmup, 1))
        return self.lr * self._decayed(step / self.steps) * warmed_up

    def _decayed(self, share_done: float) -> float:
        if self.decay == "cosine":
            return (1 + math.cos(math.pi * share_done)) / 2
        if self.decay == "steps":
            drops = [share for share in _DROPS_AT if share <= share_done]
            return _DROP_FACTOR ** len(drops)
        return 1.0
