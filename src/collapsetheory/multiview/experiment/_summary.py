"""An experiment's means, intervals and predictions, as dictionaries that JSON can hold."""

from typing import TypedDict

from collapsetheory.multiview._lottery import implied_rate, lottery_rate
from collapsetheory.multiview._setting import Setting
from collapsetheory.multiview.experiment._intervals import rate_interval
from collapsetheory.multiview.experiment._measurement import Learner, Measurement


class Intervals(TypedDict):
    """The low and the high end of each error's 95% interval."""

    error_over_mu: list[float]
    single_view_error: list[float]
    multi_view_error: list[float]


class Predictions(TypedDict):
    """The single-view error by the lottery, in the limit and at this size, and by learned views."""

    limit: float
    finite_size: float
    from_learned_views: float


class LearnerSummary(TypedDict):
    """One learner's figures, as means over data seeds and models.

    Attributes:
        error_over_mu: The total test error divided by mu.
        single_view_error: On fresh single-view samples.
        multi_view_error: On fresh multi-view samples.
        train_accuracy: On the training set.
        intervals: A 95% interval for each of the three errors, under its name.
        predicted: The single-view error in the ``limit``, at this ``finite_size``, and
            ``from_learned_views``.
        models: How many were measured, over all data seeds.
    """

    error_over_mu: float
    single_view_error: float
    multi_view_error: float
    train_accuracy: float
    intervals: Intervals
    predicted: Predictions
    models: int


class Summary(TypedDict):
    """What `Result.summary` returns, and ``collapsetheory multiview --json`` prints."""

    format_version: int
    single: LearnerSummary
    ensemble: LearnerSummary
    distilled: LearnerSummary
    self_distilled: LearnerSummary
    problems: dict[str, str]
    seeds: list[int]
    setting: dict[str, object]


def summarise(learner: Learner, measured: Measurement, setting: Setting) -> LearnerSummary:
    """Summarise one learner's measurement."""
    # It should know the views of so many single models together.
    lottery_draws = {"single": 1, "self_distilled": 2}.get(learner, setting.members)
    single_view = float(measured.single_view_error.mean())
    multi_view = float(measured.multi_view_error.mean())
    single_low, single_high = rate_interval(measured.single_view_error, setting.single_view_tests)
    multi_low, multi_high = rate_interval(measured.multi_view_error, setting.multi_view_tests)
    odds = (1 - setting.mu) / setting.mu  # the multi-view samples for each single-view one
    return LearnerSummary(
        error_over_mu=single_view + odds * multi_view,
        single_view_error=single_view,
        multi_view_error=multi_view,
        train_accuracy=float(measured.train_accuracy.mean()),
        intervals=Intervals(
            error_over_mu=[single_low + odds * multi_low, single_high + odds * multi_high],
            single_view_error=[single_low, single_high],
            multi_view_error=[multi_low, multi_high],
        ),
        predicted=Predictions(
            limit=lottery_rate(lottery_draws, views=setting.views),
            finite_size=lottery_rate(lottery_draws, setting),
            from_learned_views=float(implied_rate(measured.learned_views, setting).mean()),
        ),
        models=measured.single_view_error.size,
    )
