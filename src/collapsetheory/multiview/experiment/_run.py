"""The experiment: the four learners, trained and tested on each data seed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, TypeAlias, TypeVar

import numpy as np
from tqdm import tqdm

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.devices import DeviceChoice
from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview.experiment._cohort import Cohort, train_cohorts
from collapsetheory.multiview.experiment._evaluation import Examinees, SampleKind, evaluate
from collapsetheory.multiview.experiment._measurement import Learner, Measurement, Rates
from collapsetheory.multiview.experiment._plan import plan_experiment
from collapsetheory.multiview.experiment._result import Result
from collapsetheory.multiview.model._networks import Networks, accuracy

Point = TypeVar("Point", int, float)
RatesOfASeed: TypeAlias = Annotated[FloatArray, "model"]

_ENSEMBLE_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 16, 32, 64)  # dense where the error still halves


@dataclass(frozen=True, eq=False)
class _SeedResult:
    """One data seed's part of a `Result`. Its arrays lack the axis of the seeds."""

    learners: dict[Learner, Measurement]
    by_ensemble_size: dict[int, RatesOfASeed]
    by_init_scale: dict[float, RatesOfASeed]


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
        >>> result.problems()["no_view"]
        'single models learned no view of 100.0% of the classes'
    """
    plan = plan_experiment(Setting() if setting is None else setting, seed, device)
    parts = []
    with tqdm(total=len(plan.seeds), desc="data seeds", disable=not progress) as bar:
        for first in range(0, len(plan.seeds), plan.seeds_at_once):
            seeds = plan.seeds[first : first + plan.seeds_at_once]
            parts += [_test(cohort) for cohort in train_cohorts(plan, seeds, progress=progress)]
            bar.update(len(seeds))
    return Result(
        setting=plan.setting,
        seeds=plan.seeds,
        learners={
            name: _stacked_measurement([part.learners[name] for part in parts])
            for name in parts[0].learners
        },
        pairs=plan.pairs,
        by_ensemble_size=_stacked_curve([part.by_ensemble_size for part in parts]),
        by_init_scale=_stacked_curve([part.by_init_scale for part in parts]),
    )


def _test(cohort: Cohort) -> _SeedResult:
    """Test every network of one data seed, on that seed's test data."""
    members, seed = cohort.members, cohort.seed
    learners: dict[Learner, Measurement] = {
        "single": _measure_each(members, seed),
        "ensemble": _measure_ensemble(cohort),
        "distilled": _measure_each(cohort.students, seed),
        "self_distilled": _measure_each(cohort.self_distilled, seed),
    }

    sizes = [size for size in _ENSEMBLE_SIZES if size < len(members)] + [len(members)]
    by_ensemble_size = {size: _disjoint_ensemble_errors(members, size, seed) for size in sizes}

    by_init_scale = {members.setting.init_scale: learners["single"].single_view_error}
    for coarse in cohort.coarse:
        by_init_scale[coarse.setting.init_scale] = _disjoint_ensemble_errors(coarse, 1, seed)
    return _SeedResult(learners, by_ensemble_size, by_init_scale)


def _measure_each(networks: Networks, seed: int) -> Measurement:
    errors = evaluate(networks, seed=seed)
    return Measurement(
        single_view_error=errors.single_view,
        multi_view_error=errors.multi_view,
        train_accuracy=networks.train_accuracy().numpy(),
        learned_views=networks.learned_views().cpu().numpy(),
    )


def _measure_ensemble(cohort: Cohort) -> Measurement:
    """Measure the members together, as one model that knows the views of all."""
    members = cohort.members
    errors = evaluate(members, [range(len(members))], seed=cohort.seed)
    train_accuracy = accuracy(cohort.ensemble_logits.unsqueeze(0), members.data[0].labels)
    return Measurement(
        single_view_error=errors.single_view,
        multi_view_error=errors.multi_view,
        train_accuracy=train_accuracy.numpy(),
        learned_views=members.learned_views().any(0, keepdim=True).cpu().numpy(),
    )


def _disjoint_ensemble_errors(networks: Networks, size: int, seed: int) -> RatesOfASeed:
    """Return the single-view errors of as many disjoint ensembles of one size as there can be."""
    ensembles = [range(first, first + size) for first in range(0, len(networks) - size + 1, size)]
    tests = networks.setting.single_view_tests
    return Examinees(networks, ensembles).error_rates(SampleKind.SINGLE_VIEW, tests, seed)


def _stacked_measurement(by_seed: Sequence[Measurement]) -> Measurement:
    return Measurement(
        single_view_error=np.stack([part.single_view_error for part in by_seed]),
        multi_view_error=np.stack([part.multi_view_error for part in by_seed]),
        train_accuracy=np.stack([part.train_accuracy for part in by_seed]),
        learned_views=np.stack([part.learned_views for part in by_seed]),
    )


def _stacked_curve(by_seed: Sequence[Mapping[Point, RatesOfASeed]]) -> dict[Point, Rates]:
    return {point: np.stack([curve[point] for curve in by_seed]) for point in by_seed[0]}
