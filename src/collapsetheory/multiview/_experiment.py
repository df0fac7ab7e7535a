"""The four learners, trained and measured on each data seed."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from collapsetheory._core.devices import choose_device
from collapsetheory._core.errors import InputError
from collapsetheory.multiview._descent import together
from collapsetheory.multiview._distribution import checked_seed, draw
from collapsetheory.multiview._evaluation import error_rate, evaluate
from collapsetheory.multiview._learners import distill, self_distill, soft_labels, train
from collapsetheory.multiview._networks import Device, Networks, accuracy
from collapsetheory.multiview._result import Measurement, Result
from collapsetheory.multiview._setting import Setting, weight_count

_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 16, 32, 64)
_COARSER = (3, 9, 27)  # multiples of σ₀ that show the approach to the limit
_COARSE_MODELS = 8


def run_experiment(
    setting: Setting | None = None, *, seed: int = 0, device: Device = None, progress: bool = False
) -> Result:
    """Train single models, their ensemble, its students and self-distilled pairs, and test them.

    Allen-Zhu and Li (arXiv 2012.09816) predict test errors of about 0.5 mu, at most 0.001 mu twice,
    and at most 0.26 mu. A setting outside their regime runs too: see `Result.problems`.

    Args:
        setting: The default is the preset ``quick``.
        seed: The first of ``setting.data_seeds`` consecutive seeds. A seed's figures do not depend
            on which others run beside it.
        device: The default is a GPU if there is one.
        progress: Show progress bars.
    """
    setting = Setting() if setting is None else setting
    seeds = [checked_seed(checked_seed(seed) + i) for i in range(setting.data_seeds)]
    pairs, device = _pairs(setting), choose_device(device)
    most = max(setting.members, setting.students, setting.pairs)
    group = together(weight_count(setting, most, setting.train_samples), device)
    rows = []
    with tqdm(total=len(seeds), desc="data seeds", disable=not progress) as bar:
        for start in range(0, len(seeds), group):
            for row in _run(setting, seeds[start : start + group], pairs, device, progress):
                rows.append(row)
                bar.update()
    learners, sizes, scales = zip(*rows, strict=True)
    measurements = {
        name: Measurement(*map(np.stack, zip(*(row[name] for row in learners), strict=True)))
        for name in learners[0]
    }
    curves = (
        {x: np.stack([row[x] for row in curve]) for x in curve[0]} for curve in (sizes, scales)
    )
    return Result(setting, seeds, measurements, pairs, *curves)


def _pairs(setting: Setting) -> list[tuple[int, int]]:
    """Each member learns from the next, then from the one after that, and so on."""
    count = setting.members
    if setting.pairs > count * (count - 1):
        raise InputError(
            f"{count} members form at most {count * (count - 1)} pairs, got pairs={setting.pairs}; "
            "lower pairs or raise members"
        )
    return [(i % count, (i + 1 + i // count) % count) for i in range(setting.pairs)]


def _run(
    setting: Setting,
    seeds: list[int],
    pairs: list[tuple[int, int]],
    device: torch.device,
    progress: bool,
) -> Iterator[tuple[dict[Any, Any], ...]]:
    """Train on several seeds together. Yield each seed's measurements and its two curves."""
    count, tests = setting.members, setting.single_view_tests
    data = [draw(setting, seed=seed) for seed in seeds]
    members = train(data, count, device=device, progress=progress)
    logits = members.logits()
    mean_logits = logits.unflatten(0, (len(seeds), count)).mean(1)
    targets = soft_labels(mean_logits, setting).repeat_interleave(setting.students, 0)
    students = distill(data, targets, setting.students, device=device, progress=progress)
    offsets = count * np.arange(len(seeds))[:, None, None]
    learner, teacher = (offsets + pairs).reshape(-1, 2).T.tolist()
    selves = self_distill(
        members[learner], soft_labels(logits[teacher], setting), progress=progress
    )
    coarse = [_coarser(setting, factor, seeds, device) for factor in _COARSER]

    for i, seed in enumerate(seeds):
        own, own_students, own_selves, *own_coarse = (
            _share(networks, i, len(seeds)) for networks in (members, students, selves, *coarse)
        )
        single = _measure(own, seed)
        ensemble = Measurement(
            *evaluate(own, [range(count)], seed=seed),
            accuracy(mean_logits[i : i + 1], data[i].labels).numpy(),
            single.learned_views.max(0, keepdims=True),
        )
        learners = {
            "single": single,
            "ensemble": ensemble,
            "distilled": _measure(own_students, seed),
            "self_distilled": _measure(own_selves, seed),
        }
        sizes = [size for size in _SIZES if size < count] + [count]
        by_scale = {n.setting.init_scale: _ensembles(n, 1, tests, seed) for n in own_coarse}
        yield (
            learners,
            {size: _ensembles(own, size, tests, seed) for size in sizes},
            {setting.init_scale: single.single_view_error, **by_scale},
        )


def _coarser(setting: Setting, factor: int, seeds: list[int], device: torch.device) -> Networks:
    """Single models from larger initial weights. They need proportionally fewer steps."""
    changed = replace(
        setting, init_scale=factor * setting.init_scale, steps=setting.steps // factor
    )
    data = [draw(changed, seed=seed) for seed in seeds]
    return train(data, min(setting.members, _COARSE_MODELS), device=device)


def _share(networks: Networks, index: int, parts: int) -> Networks:
    size = len(networks) // parts
    return networks[index * size : (index + 1) * size]


def _ensembles(networks: Networks, size: int, tests: int, seed: int) -> np.ndarray:
    """The single-view errors of disjoint ensembles of one size."""
    groups = [range(start, start + size) for start in range(0, len(networks) - size + 1, size)]
    return error_rate(networks, groups, tests, seed, single_view=True)


def _measure(networks: Networks, seed: int) -> Measurement:
    views = networks.learned_views().cpu().numpy()
    return Measurement(*evaluate(networks, seed=seed), networks.train_accuracy().numpy(), views)
