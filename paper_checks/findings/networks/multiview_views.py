"""The lottery's law for more than two views a class."""

from collapsetheory.multiview import Result, Setting, lottery_rate
from paper_checks import estimates
from paper_checks.check import Measurement
from paper_checks.estimates import Estimate
from paper_checks.shared import history, margins, multiview_runs, sources
from paper_checks.shared.wording import interval, seed_range
from paper_checks.verdicts import between

VIEWS = (3, 4)
DATA_SEEDS = 4

SOURCE = sources.DERIVED_HERE.at(f"the lottery of {sources.MULTIVIEW.credit}, for V views")
CLAIM = (
    "With V views a class, the single-view error of J models together is (1 − 1/V)^J, and that of "
    "a self-distilled model (1 − 1/V)²."
)
SETUP = (
    "The [multi-view model](multiview.md) with 20 classes, and every constant derived. Errors are "
    "compared with the law in the limit, without its correction for a finite size."
)
PREDICTIONS = {
    f"V = {views}: {learner}, less the law": between(
        -margins.MULTIVIEW_ERROR, margins.MULTIVIEW_ERROR
    )
    for views in VIEWS
    for learner in ("one model", "the ensemble size that is furthest off", "self-distilled")
}
AFTER_A_MISS = (
    "On a tuning seed, self-distillation at V = 4 was 0.085 below the law. Models had learned "
    "views that neither of a pair had, because a near tie had lifted them. The rule now gives more "
    "steps and fewer foreign features where V > 2. Twice as many steps again gained only 0.003."
)
TUNING = history.MULTIVIEW_TUNING
CAUSE = (
    "At V = 4, self-distillation is on the edge of the margin. It teaches some views that neither "
    "model had: a view that nearly won the student's lottery is in s/k of the pushed samples, and "
    "can outgrow the one that is taught. That cannot happen at V = 2, and should fade as k grows."
)


def distances_from_the_law(result: Result) -> list[Estimate]:
    """Return those of one model, of the worst ensemble size and of self-distillation."""
    views = result.setting.views
    by_size = {
        size: errors.mean(axis=1) - lottery_rate(size, views=views)
        for size, errors in result.by_ensemble_size.items()
    }
    single = by_size.pop(1)
    furthest = max(by_size.values(), key=lambda by_seed: abs(by_seed.mean()))
    self_distilled = result.learners["self_distilled"].single_view_error.mean(axis=1)
    distances = (single, furthest, self_distilled - lottery_rate(2, views=views))
    return [estimates.mean(by_seed, 3) for by_seed in distances]


def untaught_views(result: Result) -> float:
    """Return the share of all views that a self-distilled model has, and its pair had not."""
    of_the_pairs = result.learners["single"].learned_views[:, result.pairs].any(axis=2)
    return (result.learners["self_distilled"].learned_views & ~of_the_pairs).mean()


def measure() -> Measurement:
    settings = [Setting(views=views, data_seeds=DATA_SEEDS) for views in VIEWS]
    results = multiview_runs.results_of(settings)
    details = [
        f"At V = {result.setting.views} one model errs on "
        f"{interval(result.learners['single'].single_view_error.mean(axis=1))}, where the law at "
        f"this size has {lottery_rate(1, result.setting):.3f}, and a student on "
        f"{result.learners['distilled'].single_view_error.mean():.4f}. Self-distilled models have "
        f"{untaught_views(result):.3f} of all views from neither of their pair."
        for result in results
    ]
    return Measurement(
        [distance for result in results for distance in distances_from_the_law(result)],
        seed_range(results[0].seeds),
        " ".join(details),
    )
