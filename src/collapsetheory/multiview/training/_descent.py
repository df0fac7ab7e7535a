"""The one training loop, for every learner and both kinds of data. It goes a block at a time."""

from typing import NamedTuple, Protocol

import torch
from torch import Tensor
from torch.nn.functional import one_hot
from tqdm import tqdm

from collapsetheory._core.devices import full_precision
from collapsetheory._core.errors import InputError
from collapsetheory._core.replay import Step, replayable
from collapsetheory.multiview.model._networks import Networks, weights_per_model
from collapsetheory.multiview.training._finite import FiniteDynamics, checked_input_count
from collapsetheory.multiview.training._infinite import InfiniteDynamics
from collapsetheory.multiview.training._rule import PerLogit, Rule

# The weights that advance together. On a CPU they should stay in the cache. A GPU wants all that
# fit: a step holds several arrays of this size, of half a gigabyte each.
CPU_BLOCK = 2**20
GPU_BLOCK = 2**27

_STEPS_THAT_REPAY_A_GRAPH = 16  # capturing and checking one costs several steps
_STEPS_BETWEEN_LOOKS = 25  # at whether a model is done


class Length(NamedTuple):
    """Every model takes `steps`, and then up to `extra_steps` more until it is done."""

    steps: int
    extra_steps: int = 0


class Dynamics(Protocol):
    """How a block of networks answers on its training sets, and how it moves.

    No method waits for the device, so a GPU can replay a step as one graph.

    Attributes:
        state: The tensors that carry over from one step to the next on a GPU.
    """

    state: list[Tensor]

    def logits(self) -> PerLogit:
        """Return the logits. This comes before each `move`."""

    def move(self, pull: PerLogit) -> None:
        """Add the mean over samples X of Σ_i pull_i(X) ∇F_i(X) to the weights."""

    def finish(self) -> None:
        """Leave the weights in the block's networks."""


def block_size(weights_each: int, device: torch.device) -> int:
    """Return how many things with so many weights each should advance together."""
    budget = CPU_BLOCK if device.type == "cpu" else GPU_BLOCK
    return max(budget // weights_each, 1)


def descend(networks: Networks, rule: Rule, length: Length, bar_label: str | None = None) -> None:
    """Train the networks in place. A progress bar is shown if it has a label."""
    inputs_each = checked_input_count(networks.setting, len(networks.data[0]))
    size = block_size(max(weights_per_model(networks), inputs_each), networks.weights.device)
    bar = tqdm(
        total=len(networks), desc=bar_label, unit="model", disable=bar_label is None, leave=None
    )
    with bar, full_precision:
        for first in range(0, len(networks), size):
            block = slice(first, first + size)
            _advance(networks[block], rule.for_models(block), length)
            bar.update(len(networks[block]))
    if not (networks.weights.sum() + networks.noise.sum()).isfinite():
        raise InputError("training overflowed; lower lr, push_lr, init_scale or the strengths")


def _advance(block: Networks, rule: Rule, length: Length) -> None:
    """Each model stops on its own, whatever its block: from then on its pull is zero."""
    setting = block.setting
    dynamics: Dynamics = (
        InfiniteDynamics(block) if setting.dimension is None else FiniteDynamics(block)
    )
    labels = one_hot(block.train_labels, setting.classes).to(block.weights)
    is_training = labels.new_ones((len(block), 1, 1))  # changed in place, for a graph to read

    def plain_step() -> None:
        dynamics.move(rule.pull(dynamics.logits(), labels, setting).mul_(is_training))

    step: Step = plain_step
    if length.steps + length.extra_steps >= _STEPS_THAT_REPAY_A_GRAPH:
        step = replayable(plain_step, dynamics.state)

    _repeat(step, length.steps)
    for taken in range(0, length.extra_steps, _STEPS_BETWEEN_LOOKS):
        is_done = rule.is_done(dynamics.logits(), labels, setting)
        if is_done.all():
            break
        is_training.copy_(~is_done.view_as(is_training))
        _repeat(step, min(_STEPS_BETWEEN_LOOKS, length.extra_steps - taken))
    dynamics.finish()


def _repeat(step: Step, times: int) -> None:
    for _ in range(times):
        step()
