"""The four rates in the paper's setting: q = 4, a finite dimension, and noise on every patch."""

import numpy as np

from collapsetheory.multiview import Result, Setting, rate_interval
from paper_checks import estimates
from paper_checks.check import Measurement
from paper_checks.estimates import Estimate
from paper_checks.shared import history, multiview_runs, sources
from paper_checks.shared.multiview_runs import LEARNERS, Learner
from paper_checks.shared.wording import seed_range

SEEDS = range(102, 105)

SOURCE = sources.MULTIVIEW
CLAIM = f"With noise on every patch, {multiview_runs.FOUR_RATES_CLAIM}"
SETUP = (
    "The preset `paper` of the [multi-view model](multiview.md#the-papers-setting). With so few "
    "seeds, an interval is over the models, and says little about other training sets."
)
PREDICTIONS = multiview_runs.FOUR_RATES
AFTER_A_MISS = (
    "With 512 dimensions and 16 neurons, both kinds of distillation failed on a tuning seed, so "
    "the preset has more of each. Then, on seeds 100 and 101, self-distilled models erred on "
    "0.0046 and 0.0008 of the multi-view samples, so the cap and the teacher's scale were lowered."
)
TUNING = f"{history.MULTIVIEW_TUNING} Its size was chosen to fit ten minutes on two cores."
CAUSE = (
    "The size, more than the noise. With 128 neurons a student often learns a feature that only "
    "co-occurs with one of its views, and one such view costs 0.05. It does so in infinite "
    "dimension too, and not with the derived number of neurons. On one seed, all ten members "
    "missed a view."
)


def pooled_error(results: list[Result], learner: Learner) -> Estimate:
    """Return a learner's total test error, over the models of all the seeds."""
    setting = results[0].setting
    single_view = np.concatenate([each.learners[learner].single_view_error for each in results])
    multi_view = np.concatenate([each.learners[learner].multi_view_error for each in results])
    odds = (1 - setting.mu) / setting.mu
    value = single_view.mean() + odds * multi_view.mean()
    low, high = np.add(
        rate_interval(single_view, setting.single_view_tests),
        np.multiply(odds, rate_interval(multi_view, setting.multi_view_tests)),
    )
    texts = [f"{number:.4f}" for number in (value, low, high)]
    return Estimate(*texts, "Student and binomial", single_view.size)


def measure() -> Measurement:
    results = multiview_runs.results_of([Setting.preset("paper")] * len(SEEDS), SEEDS)
    accuracy = min(
        each.learners[name].train_accuracy.min() for each in results for name in LEARNERS
    )
    students = np.concatenate([each.learners["distilled"].single_view_error[0] for each in results])
    listed = ", ".join(f"{error:.3f}" for error in students)
    single_view, multi_view = [], []
    for name in LEARNERS:
        measured = [each.learners[name] for each in results]
        single_view.append(f"`{name}` {np.mean([m.single_view_error for m in measured]):.3f}")
        multi_view.append(f"`{name}` {np.mean([m.multi_view_error for m in measured]):.2g}")
    return Measurement(
        [estimates.exact(100 * accuracy), *(pooled_error(results, name) for name in LEARNERS)],
        seed_range(SEEDS),
        f"Single-view errors: {', '.join(single_view)}. The students' own are {listed}. "
        f"Multi-view errors: {', '.join(multi_view)}.",
    )
