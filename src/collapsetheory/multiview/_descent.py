"""The one training loop: full-batch gradient descent on a batch of networks."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import hardshrink, one_hot
from tqdm import tqdm

from collapsetheory._core.devices import full_precision
from collapsetheory._core.errors import InputError
from collapsetheory._core.replay import replayable
from collapsetheory.multiview._distribution import level_table
from collapsetheory.multiview._networks import Networks
from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview._table import Incidence, activate, occurrences

# The weights that advance together. On a CPU they should stay in the cache.
CPU_BLOCK, GPU_BLOCK = 2**20, 2**27
_NEGLIGIBLE = 1e-20  # smaller pulls would only breed denormal numbers, which are slow


@dataclass(frozen=True)
class Rule:
    """What a step does: descend on the labels at `lr`, and toward `targets` at `push_lr`."""

    lr: float
    push_lr: float = 0.0
    targets: Tensor | None = None  # (models, samples, classes)
    temperature: float | None = None


def capped_softmax(logits: Tensor, setting: Setting) -> Tensor:
    """Return ``softmax(beta * min(logits / cap, 1))`` over the last axis."""
    return (logits.clamp(max=setting.cap) * (setting.beta / setting.cap)).softmax(-1)


def together(size: int, device: torch.device) -> int:
    """Return how many things of `size` weights should advance together."""
    return max((CPU_BLOCK if device.type == "cpu" else GPU_BLOCK) // size, 1)


def descend(networks: Networks, rule: Rule, steps: int, progress: str = "") -> Networks:
    """Return the networks after `steps` steps. `progress` is the label of a bar, if any."""
    result = replace(networks, weights=networks.weights.clone(), noise=networks.noise.clone())
    size = networks.weights[0].numel() + networks.noise[0].numel()
    block = together(size, networks.weights.device)
    bar = tqdm(total=len(networks) * steps, desc=progress, disable=not progress, leave=None)
    with bar, full_precision:
        for start in range(0, len(networks), block):
            part = slice(start, start + block)
            targets = None if rule.targets is None else rule.targets[part]
            _advance(result[part], replace(rule, targets=targets), steps, bar)
    if not (result.weights.sum() + result.noise.sum()).isfinite():
        raise InputError("training overflowed; lower lr, push_lr, init_scale or the strengths")
    return result


def _advance(networks: Networks, rule: Rule, steps: int, bar: tqdm) -> None:
    """Train in place."""
    setting, k = networks.setting, networks.setting.classes
    models, samples = networks.noise.shape[:2]
    # With neurons on the first axis, every sum and product runs over long contiguous rows.
    weights = networks.weights.movedim(-1, 0).contiguous()
    noise = networks.noise.movedim(-1, 0).contiguous()
    strength, count = (x.to(weights).view(-1, 1, 1, 1, 1) for x in level_table(setting))
    feature_rate, noise_rate = strength * count / samples, setting.noise_norm**2 / samples
    labels = one_hot(torch.stack([data.labels for data in networks.data]), k).to(weights)
    levels = torch.stack([data.levels for data in networks.data]).to(weights.device)
    sample, row = occurrences(levels)
    forward = Incidence(sample, row, models * samples)
    backward = Incidence(row, sample, len(strength) * models * 2 * k)
    z, value, slope = (weights.new_empty(len(strength), *weights.shape) for _ in range(3))
    noise_value, noise_slope = torch.empty_like(noise), torch.empty_like(noise)

    def step() -> None:
        activate(torch.mul(weights, strength, out=z), setting, value, slope)
        table = value.sum(1, keepdim=True).mul_(count)
        logits = (forward @ table.view(-1, k)).view_as(labels)
        if noise_rate:
            logits += activate(noise, setting, noise_value, noise_slope)[0].sum(0)
        pull = _pull(logits, labels, rule, setting)
        if noise_rate:
            noise.addcmul_(noise_slope, pull, value=noise_rate)
        row_pull = (backward @ pull.view(-1, k)).view_as(table).mul_(feature_rate)
        for level_slope, level_pull in zip(slope, row_pull, strict=True):
            weights.addcmul_(level_slope, level_pull)

    repeated = replayable(step, [weights, noise])
    for _ in range(steps):
        repeated()
        bar.update(models)

    networks.weights.copy_(weights.movedim(0, -1))
    networks.noise.copy_(noise.movedim(0, -1))


def _pull(logits: Tensor, labels: Tensor, rule: Rule, setting: Setting) -> Tensor:
    """The coefficient of each ∇F_i(X) in a step, before the mean over samples."""
    pull = (labels - logits.softmax(-1)).mul_(rule.lr) if rule.lr else torch.zeros_like(logits)
    if rule.targets is not None and rule.temperature is not None:
        gap = rule.targets - (logits / rule.temperature).softmax(-1)
        pull.add_(gap, alpha=rule.push_lr * rule.temperature)
    elif rule.targets is not None:
        gap = (rule.targets - capped_softmax(logits, setting)).relu_()
        pull.addcmul_(gap, (logits < setting.cap).to(gap), value=rule.push_lr)
    return hardshrink(pull, _NEGLIGIBLE)
