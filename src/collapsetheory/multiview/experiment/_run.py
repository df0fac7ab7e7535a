"""The experiment: the four learners, trained and tested on each data seed."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from collapsetheory._core.archive import Content
from collapsetheory._core.devices import DeviceChoice
from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview.experiment._cohort import run_cohort
from collapsetheory.multiview.experiment._measurement import Rates, joined
from collapsetheory.multiview.experiment._plan import plan_experiment
from collapsetheory.multiview.experiment._result import Result

Point = TypeVar("Point", int, float)


def run_experiment(
    setting: Setting | None = None,
    *,
    seed: int = 0,
    device: DeviceChoice = None,
    progress: bool = False,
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

    Examples:
        >>> untrained = Setting(
        ...     neurons=1, members=2, pairs=1, single_view_tests=100, multi_view_tests=100,
        ...     steps=0, extra_steps=0, distill_steps=0, self_distill_steps=0,
        ... )
        >>> result = run_experiment(untrained)
        >>> result.learners["single"].learned_views.shape  # data seeds, models, classes, views
        (1, 2, 20, 2)
        >>> result.problems()["no_view"].split(";")[0]
        'single models learned no view of 100.0% of the classes'
    """
    plan = plan_experiment(Setting() if setting is None else setting, seed, device)
    parts = []
    with tqdm(total=len(plan.seeds), desc="data seeds", disable=not progress) as bar:
        for first in range(0, len(plan.seeds), plan.seeds_at_once):
            seeds = plan.seeds[first : first + plan.seeds_at_once]
            parts += run_cohort(plan, seeds, progress=progress)
            bar.update(len(seeds))
    return Result(
        setting=plan.setting,
        seeds=plan.seeds,
        learners={
            name: joined([part.learners[name] for part in parts], axis=0)
            for name in parts[0].learners
        },
        pairs=plan.pairs,
        by_ensemble_size=_joined_curve([part.by_ensemble_size for part in parts]),
        by_init_scale=_joined_curve([part.by_init_scale for part in parts]),
    )


def experiment_job(
    setting: Mapping[str, object], seed: int = 0, device: str | None = None
) -> Content:
    """Run an experiment as a job of a sweep. `Result.from_content` reads what it returns.

    Args:
        setting: Fields of a `Setting`, such as ``{"classes": 10}``, or all of them from `asdict`.
        seed: As in `run_experiment`.
        device: As in `run_experiment`.
    """
    return run_experiment(Setting.preset(**setting), seed=seed, device=device).to_content()


def _joined_curve(by_seed: Sequence[Mapping[Point, Rates]]) -> dict[Point, Rates]:
    return {point: np.concatenate([curve[point] for curve in by_seed]) for point in by_seed[0]}
