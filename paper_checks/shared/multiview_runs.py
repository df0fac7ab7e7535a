"""The preset ``full`` of the multi-view experiment: one model, an ensemble, and their students.

Errors come in units of mu, the share of samples that show one view only. The preset and the checks'
tolerances were chosen on other seeds: 0 to 11, and 1000 to 1006.
"""

from collections.abc import Mapping
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

from collapsetheory import multiview
from collapsetheory.sweep import sweep
from paper_checks.check import Outcome
from paper_checks.shared.kept_runs import RUNS
from paper_checks.shared.wording import interval, seed_range

Learner: TypeAlias = Literal["single", "ensemble", "distilled", "self_distilled"]

FIRST_SEED = 100

_MOST_MULTI_VIEW_ERROR = 0.0005
_MOST_ERROR_WITH_ALL_VIEWS = 0.001  # in mu

ALL_VIEWS_PREDICTION = (
    f"Training accuracy 100%, total test error at most {_MOST_ERROR_WITH_ALL_VIEWS} mu."
)


class Band(NamedTuple):
    """The single-view error that is predicted of a learner which misses some views."""

    low: float
    high: float

    @property
    def prediction(self) -> str:
        return (
            f"Training accuracy 100%, single-view error {self.low} to {self.high}, multi-view "
            f"error under {_MOST_MULTI_VIEW_ERROR}."
        )


def misses_views(learner: Learner, band: Band) -> Outcome:
    """Judge the prediction that a learner errs on single-view samples alone, within a band."""
    figures = _result().summary()[learner]
    holds = (
        figures["train_accuracy"] == 1
        and figures["multi_view_error"] < _MOST_MULTI_VIEW_ERROR
        and band.low <= figures["single_view_error"] <= band.high
    )
    return Outcome(holds, _report(learner))


def has_all_views(learner: Learner) -> Outcome:
    """Judge `ALL_VIEWS_PREDICTION` of a learner."""
    figures = _result().summary()[learner]
    holds = (
        figures["train_accuracy"] == 1 and figures["error_over_mu"] <= _MOST_ERROR_WITH_ALL_VIEWS
    )
    return Outcome(holds, _report(learner))


def experiment_job(seed: int) -> Mapping[str, object]:
    """Run the experiment, as a job of a sweep."""
    return multiview.run_experiment(multiview.Setting.preset("full"), seed=seed).to_content()


@cache
def _result() -> multiview.Result:
    (content,) = sweep(experiment_job, [{"seed": FIRST_SEED}], RUNS / "multiview")
    return multiview.Result.from_content(content)


def _report(learner: Learner) -> str:
    result = _result()
    figures = result.summary()[learner]
    by_seed = result.learners[learner].single_view_error.mean(axis=1)
    implied = figures["predicted"]["from_learned_views"]
    _, upper_bound = figures["intervals"]["error_over_mu"]
    return (
        f"single-view error {interval(by_seed, 4)} (its learned views imply {implied:.4f}), "
        f"multi-view error {figures['multi_view_error']:.2g}, "
        f"total error {figures['error_over_mu']:.4f} mu (95% upper bound {upper_bound:.4f} mu), "
        f"training accuracy {figures['train_accuracy']:.2%}; "
        f"{figures['models']} models on {seed_range(result.seeds)}, mu = {result.setting.mu}"
    )
