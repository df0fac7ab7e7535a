"""Multi-view experiments: one model, an ensemble, and their students.

Errors come in units of mu, the share of samples that show one view only. The rule for the
constants and the checks' tolerances were chosen on other seeds: 0 to 11, and 1000 to 1006.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Literal, TypeAlias, get_args

from collapsetheory import multiview
from collapsetheory.sweep import sweep
from paper_checks import estimates
from paper_checks.check import Measurement
from paper_checks.estimates import Estimate
from paper_checks.shared.kept_runs import RUNS
from paper_checks.shared.wording import seed_range
from paper_checks.verdicts import Region, at_most, between, equal_to

Learner: TypeAlias = Literal["single", "ensemble", "distilled", "self_distilled"]

LEARNERS: tuple[Learner, ...] = get_args(Learner)
FIRST_SEED = 100

FOUR_RATES = {
    "The lowest training accuracy, in %": equal_to(100),
    "One model's test error, in μ": between(0.45, 0.55),
    "The ensemble's": at_most(0.001),
    "Its students'": at_most(0.001),
    "A self-distilled model's": at_most(0.26),
}
FOUR_RATES_CLAIM = (
    "one model has a test error of about 0.5 μ, the ensemble and its student of at most 0.001 μ, "
    "and a self-distilled model of at most 0.26 μ."
)

SETUP = (
    "The preset `full` of the [multi-view model](multiview.md), with 20 classes and μ = 0.01. The "
    "theorem is a limit of many classes, and the model's details are recalled."
)


def predictions(test_error: Region) -> dict[str, Region]:
    """Return what is claimed of a learner: it fits its training set, and has some test error."""
    return {"Training accuracy, in %": equal_to(100), "Test error, in μ": test_error}


def errors_of(learner: Learner) -> Measurement:
    """Measure the `predictions` of a learner."""
    (result,) = results_of([multiview.Setting.preset("full")])
    figures = result.summary()[learner]
    return Measurement(
        [estimates.exact(100 * figures["train_accuracy"]), error_in_mu(result, learner)],
        seed_range(result.seeds),
        f"Over {figures['models']} models, the error on multi-view samples is "
        f"{figures['multi_view_error']:.2g}. The views that they learned imply "
        f"{figures['predicted']['from_learned_views']:.4f} μ.",
    )


def error_in_mu(result: multiview.Result, learner: Learner) -> Estimate:
    """Return a learner's total test error, with the data seeds as the independent units."""
    learned, mu = result.learners[learner], result.setting.mu
    in_mu = learned.single_view_error + learned.multi_view_error * (1 - mu) / mu
    _, upper_end = result.summary()[learner]["intervals"]["error_over_mu"]
    over_seeds = estimates.mean(in_mu.mean(axis=1), 4)
    high = max(upper_end, float(over_seeds.high))
    return over_seeds._replace(high=f"{high:.4f}", method="Student and binomial")


def four_rates(setting: multiview.Setting) -> Measurement:
    """Measure the `FOUR_RATES` of a setting."""
    (result,) = results_of([setting])
    summary = result.summary()
    accuracy = min(summary[learner]["train_accuracy"] for learner in LEARNERS)
    multi_view = max(summary[learner]["multi_view_error"] for learner in LEARNERS)
    return Measurement(
        [estimates.exact(100 * accuracy), *(error_in_mu(result, each) for each in LEARNERS)],
        seed_range(result.seeds),
        f"The largest error on multi-view samples is {multi_view:.2g}.",
    )


def results_of(
    settings: Sequence[multiview.Setting], seeds: Sequence[int] | None = None
) -> list[multiview.Result]:
    """Run experiments, each from its own first seed or else from `FIRST_SEED`."""
    jobs = [
        {"setting": asdict(setting), "seed": FIRST_SEED if seeds is None else seeds[place]}
        for place, setting in enumerate(settings)
    ]
    contents = sweep(multiview.experiment_job, jobs, RUNS / "multiview")
    return [multiview.Result.from_content(content) for content in contents]
