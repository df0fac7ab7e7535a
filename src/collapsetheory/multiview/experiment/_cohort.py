"""Training and testing all the networks of an experiment, for several data seeds as one batch.

Each kind of network is tested as soon as it is trained, so that only the members are kept.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import torch
from torch import Tensor

from collapsetheory.multiview.data._samples import draw
from collapsetheory.multiview.experiment._evaluation import SampleKind, error_rates, evaluate
from collapsetheory.multiview.experiment._measurement import Learner, Measurement, Rates, joined
from collapsetheory.multiview.experiment._plan import ExperimentPlan
from collapsetheory.multiview.model._networks import Networks, accuracy, weights_per_model
from collapsetheory.multiview.training._learners import distill, self_distill, train
from collapsetheory.multiview.training._soft_labels import soft_labels

_ENSEMBLE_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 16, 32, 64)  # dense where the error falls fast
_PAIR_WEIGHTS_AT_ONCE = 2**27  # for each data seed. That is 0.5 GB, and is held twice

# *Coarse* models start from larger weights, and show how the error approaches its limit.
_SPEED_UPS = (3, 9, 27)  # how many times faster they learn
_MEMBERS_PER_COARSE_MODEL = 4
_FEWEST_COARSE_MODELS = 2
_MOST_COARSE_MODELS = 8


@dataclass(frozen=True, eq=False)
class SeedResult:
    """One data seed's part of a `Result`. In its arrays, the axis of the seeds has length 1."""

    learners: dict[Learner, Measurement]
    by_ensemble_size: dict[int, Rates]
    by_init_scale: dict[float, Rates]


def run_cohort(plan: ExperimentPlan, seeds: Sequence[int], *, progress: bool) -> list[SeedResult]:
    """Return the measurements of each of these seeds."""
    setting = plan.setting
    data = [draw(setting, seed=seed) for seed in seeds]
    members = train(data, setting.members, device=plan.device, progress=progress)
    logits = torch.unflatten(members.logits(), 0, (len(seeds), setting.members))
    results = [
        _measure_members(own, own_logits, seed)
        for (own, seed), own_logits in zip(_by_seed(members, seeds), logits, strict=True)
    ]

    targets = soft_labels(logits.mean(1), setting).repeat_interleave(setting.students, 0)
    students = distill(data, targets, setting.students, device=plan.device, progress=progress)
    for result, (own, seed) in zip(results, _by_seed(students, seeds), strict=True):
        result.learners["distilled"] = _measure_each(own, seed)

    self_distilled = _self_distil_and_measure(plan, seeds, members, logits, progress=progress)
    for result, measured in zip(results, self_distilled, strict=True):
        result.learners["self_distilled"] = measured

    for speed_up in _SPEED_UPS:
        coarse = _train_coarse(plan, seeds, speed_up)
        for result, (own, seed) in zip(results, _by_seed(coarse, seeds), strict=True):
            by_size = _curve_of(own, sizes=[1], seed=seed)
            result.by_init_scale[coarse.setting.init_scale] = by_size[1]
    return results


def _by_seed(networks: Networks, seeds: Sequence[int]) -> Iterator[tuple[Networks, int]]:
    """Yield each seed's share of a batch, with the seed."""
    size = len(networks) // len(seeds)
    for place, seed in enumerate(seeds):
        yield networks[place * size : (place + 1) * size], seed


def _measure_members(
    members: Networks, logits: Annotated[Tensor, "model", "sample", "class"], seed: int
) -> SeedResult:
    """Measure the members alone and together, on the same samples."""
    count, setting = len(members), members.setting
    smaller_sizes = [size for size in _ENSEMBLE_SIZES if size < count]
    curve = _curve_of(members, [*smaller_sizes, count], seed)
    alone = [[member] for member in range(count)]
    multi_view = error_rates(
        members, [*alone, range(count)], SampleKind.MULTI_VIEW, setting.multi_view_tests, seed
    )[None]
    labels = members.data[0].labels
    views = members.learned_views().cpu().numpy()[None]
    single = Measurement(
        single_view_error=curve[1],
        multi_view_error=multi_view[:, :count],
        train_accuracy=accuracy(logits, labels).numpy()[None],
        learned_views=views,
    )
    ensemble = Measurement(
        single_view_error=curve[count],
        multi_view_error=multi_view[:, count:],
        train_accuracy=accuracy(logits.mean(0, keepdim=True), labels).numpy()[None],
        learned_views=np.logical_or.reduce(views, axis=1, keepdims=True),
    )
    return SeedResult(
        learners={"single": single, "ensemble": ensemble},
        by_ensemble_size=curve,
        by_init_scale={setting.init_scale: curve[1]},
    )


def _measure_each(networks: Networks, seed: int) -> Measurement:
    errors = evaluate(networks, seed=seed)
    return Measurement(
        single_view_error=errors.single_view[None],
        multi_view_error=errors.multi_view[None],
        train_accuracy=networks.train_accuracy().numpy()[None],
        learned_views=networks.learned_views().cpu().numpy()[None],
    )


def _curve_of(networks: Networks, sizes: Sequence[int], seed: int) -> dict[int, Rates]:
    """Return the single-view errors of as many disjoint ensembles of each size as there can be."""
    ensembles = [
        range(first, first + size)
        for size in sizes
        for first in range(0, len(networks) - size + 1, size)
    ]
    tests = networks.setting.single_view_tests
    errors = error_rates(networks, ensembles, SampleKind.SINGLE_VIEW, tests, seed)
    sizes_of_errors = np.array([len(members) for members in ensembles])
    return {size: errors[None, sizes_of_errors == size] for size in sizes}


def _self_distil_and_measure(
    plan: ExperimentPlan,
    seeds: Sequence[int],
    members: Networks,
    logits: Annotated[Tensor, "data seed", "model", "sample", "class"],
    *,
    progress: bool,
) -> list[Measurement]:
    """Return each seed's measurement. There may be many more pairs than members."""
    setting = plan.setting
    at_once = max(_PAIR_WEIGHTS_AT_ONCE // weights_per_model(members), 1)
    parts: list[list[Measurement]] = [[] for _ in seeds]
    for first in range(0, len(plan.pairs), at_once):
        taught, teachers = zip(*plan.pairs[first : first + at_once], strict=True)
        places = [
            first_member + member
            for first_member in range(0, len(members), setting.members)
            for member in taught
        ]
        targets = soft_labels(logits[:, list(teachers)].flatten(0, 1), setting)
        self_distilled = self_distill(members[places], targets, progress=progress)
        for own_parts, (own, seed) in zip(parts, _by_seed(self_distilled, seeds), strict=True):
            own_parts.append(_measure_each(own, seed))
    return [joined(own_parts, axis=1) for own_parts in parts]


def _train_coarse(plan: ExperimentPlan, seeds: Sequence[int], speed_up: int) -> Networks:
    """Train single models from larger initial weights.

    The time to learn goes as σ₀^(2−q). Under q = 3 the scales are those of q = 3, since they would
    grow without bound toward q = 2.
    """
    setting = plan.setting
    factor = speed_up ** (1 / max(setting.power - 2, 1))
    coarse = replace(
        setting, init_scale=factor * setting.init_scale, steps=setting.steps // speed_up
    )
    data = [draw(coarse, seed=seed) for seed in seeds]
    in_proportion = setting.members // _MEMBERS_PER_COARSE_MODEL
    models = min(max(in_proportion, _FEWEST_COARSE_MODELS), _MOST_COARSE_MODELS)
    return train(data, models, device=plan.device)
