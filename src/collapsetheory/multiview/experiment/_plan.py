"""An experiment's plan: its arguments, checked once, and what follows from them."""

import logging
from dataclasses import dataclass

import torch

from collapsetheory._core.checks import shown
from collapsetheory._core.devices import DeviceChoice, choose_device
from collapsetheory._core.errors import InputError
from collapsetheory.multiview._random import checked_seed
from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview.model._networks import checked_weight_count
from collapsetheory.multiview.training._descent import block_size
from collapsetheory.multiview.training._finite import checked_input_count

_LOG = logging.getLogger("collapsetheory.multiview")

_SLOW_INPUT_STEPS = 10**11  # inputs × steps: about half an hour of one core


@dataclass(frozen=True)
class ExperimentPlan:
    """What an experiment will train, and where.

    Attributes:
        setting: The data, the networks and their numbers.
        seeds: The data seeds.
        seeds_at_once: How many of them train as one batch. No figure depends on it.
        pairs: For each self-distilled model, the member that it starts as and its teacher.
        device: Where it trains.
    """

    setting: Setting
    seeds: list[int]
    seeds_at_once: int
    pairs: list[tuple[int, int]]
    device: torch.device


def plan_experiment(setting: Setting, first_seed: int, device: DeviceChoice) -> ExperimentPlan:
    """Return the plan, or refuse the experiment before any work."""
    if not isinstance(setting, Setting):
        raise InputError(f"setting must be such as Setting.preset('quick'), got {shown(setting)}")
    first_seed = checked_seed(first_seed)
    seeds = [checked_seed(first_seed + offset) for offset in range(setting.data_seeds)]
    pairs = _pairs(setting.members, setting.pairs)
    device = choose_device(device)
    largest_batch = max(setting.members, setting.students)  # the pairs train a few at a time
    weights_of_a_seed = checked_weight_count(setting, largest_batch, setting.train_samples)
    inputs = checked_input_count(setting, setting.train_samples)
    if device.type == "cpu" and inputs * _least_steps(setting) > _SLOW_INPUT_STEPS:
        _LOG.warning(
            f"with a dimension, these sizes may take hours: {_least_steps(setting):,} steps on "
            f"about {inputs:,} inputs; lower train_samples, view_patches or pairs, or start from "
            "the preset 'paper'"
        )
    return ExperimentPlan(setting, seeds, block_size(weights_of_a_seed, device), pairs, device)


def _least_steps(setting: Setting) -> int:
    """Return the steps that the four learners take, over all models, before any extra ones."""
    return setting.data_seeds * (
        setting.members * setting.steps
        + setting.students * setting.distill_steps
        + setting.pairs * setting.self_distill_steps
    )


def _pairs(members: int, count: int) -> list[tuple[int, int]]:
    """Each member learns from the next, then each from the one after that, and so on."""
    most = members * (members - 1)
    if count > most:
        raise InputError(
            f"{members} members form at most {most} pairs, got pairs={count}; "
            "lower pairs or raise members"
        )
    pairs = []
    for index in range(count):
        lap, student = divmod(index, members)
        pairs.append((student, (student + 1 + lap) % members))
    return pairs
