"""The one training loop. It takes a batch of networks through its steps, a block at a time."""

from collections.abc import Callable
from dataclasses import replace

import torch
from tqdm import tqdm

from collapsetheory._core.devices import full_precision
from collapsetheory._core.errors import InputError
from collapsetheory._core.replay import Step, replayable
from collapsetheory.multiview.model._networks import Networks
from collapsetheory.multiview.training._rule import Rule
from collapsetheory.multiview.training._step import DescentStep

# The weights that advance together. On a CPU they should stay in the cache. A GPU wants all that
# fit: a step holds several arrays of this size, of half a gigabyte each.
CPU_BLOCK = 2**20
GPU_BLOCK = 2**27

_STEPS_THAT_REPAY_A_GRAPH = 16  # capturing and checking one costs several steps


def block_size(weights_each: int, device: torch.device) -> int:
    """Return how many things with so many weights each should advance together."""
    budget = CPU_BLOCK if device.type == "cpu" else GPU_BLOCK
    return max(budget // weights_each, 1)


def descend(networks: Networks, rule: Rule, steps: int, bar_label: str | None = None) -> Networks:
    """Return new networks, `steps` steps on. A progress bar is shown if it has a label."""
    result = replace(networks, weights=networks.weights.clone(), noise=networks.noise.clone())
    weights_each = networks.weights[0].numel() + networks.noise[0].numel()
    size = block_size(weights_each, networks.weights.device)
    bar = tqdm(total=len(networks) * steps, desc=bar_label, disable=bar_label is None, leave=None)
    with bar, full_precision:
        for first in range(0, len(networks), size):
            block = slice(first, first + size)
            _advance_in_place(result[block], rule.for_models(block), steps, bar.update)
    if not (result.weights.sum() + result.noise.sum()).isfinite():
        raise InputError("training overflowed; lower lr, push_lr, init_scale or the strengths")
    return result


def _advance_in_place(
    block: Networks, rule: Rule, steps: int, count_model_steps: Callable[[int], object]
) -> None:
    descent = DescentStep(block, rule)
    step: Step = descent
    if steps >= _STEPS_THAT_REPAY_A_GRAPH:
        step = replayable(descent, [descent.weights, descent.noise])
    for _ in range(steps):
        step()
        count_model_steps(len(block))
    descent.write_to(block)
