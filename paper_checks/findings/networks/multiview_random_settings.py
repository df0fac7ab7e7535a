"""The rule for the constants, on settings that it was not tuned on."""

import numpy as np

from collapsetheory.multiview import Setting, Summary
from paper_checks import estimates
from paper_checks.check import Measurement
from paper_checks.shared import history, multiview_runs, sources
from paper_checks.shared.wording import seed_range
from paper_checks.verdicts import at_least, equal_to

SEEDS = range(200, 220)  # each draws a setting, and then its data
CLASSES = range(10, 41)
POWERS = range(3, 6)
SAMPLES = range(200, 1601)
LEAST_MU, MOST_MU = 0.005, 0.03

SINGLE_VIEW_BANDS: dict[multiview_runs.Learner, tuple[float, float]] = {
    "single": (0.44, 0.52),
    "ensemble": (0, 0.005),
    "distilled": (0, 0.005),
    "self_distilled": (0, 0.26),
}
MOST_MULTI_VIEW_ERROR = 0.001
WIDEST_HALF_INTERVAL = 0.02

SOURCE = sources.DERIVED_HERE
CLAIM = "With derived constants, the multi-view rates hold far from the presets."
SETUP = (
    f"{len(SEEDS)} random settings of the [multi-view model](multiview.md): k from 10 to 40, q "
    "from 3 to 5, N from 200 to 1,600, and μ from 0.005 to 0.03 with μN whole. A setting passes "
    "if every learner fits its training set, errs on at most 0.001 of the multi-view samples, and "
    "has a single-view error within an interval of ± 0.02 or less: 0.44 to 0.52 for one model, at "
    "most 0.005 for the ensemble and its students, and at most 0.26 after self-distillation."
)
PREDICTIONS = {
    "Settings that pass": at_least(17),
    "Settings that do not, and report no problem": equal_to(0),
}
AFTER_A_MISS = history.NO_MISS
TUNING = f"{history.MULTIVIEW_TUNING} These settings were drawn afterwards."


def random_setting(seed: int) -> Setting:
    """Return a setting in which only the four sizes are given."""
    source = np.random.default_rng(seed)
    samples = int(source.choice(SAMPLES))
    counts = [count for count in range(samples) if LEAST_MU <= count / samples <= MOST_MU]
    return Setting(
        classes=source.choice(CLASSES),
        power=source.choice(POWERS),
        train_samples=samples,
        mu=source.choice(counts) / samples,
    )


def passes(summary: Summary) -> bool:
    """Whether every learner meets every condition of `SETUP`."""
    for learner, (least, most) in SINGLE_VIEW_BANDS.items():
        figures = summary[learner]
        low, high = figures["intervals"]["single_view_error"]
        if not (
            figures["train_accuracy"] == 1
            and figures["multi_view_error"] <= MOST_MULTI_VIEW_ERROR
            and least <= figures["single_view_error"] <= most
            and (high - low) / 2 <= WIDEST_HALF_INTERVAL
        ):
            return False
    return True


def measure() -> Measurement:
    results = multiview_runs.results_of([random_setting(seed) for seed in SEEDS], SEEDS)
    summaries = [result.summary() for result in results]
    failed = [summary for summary in summaries if not passes(summary)]
    details = []
    for learner in multiview_runs.LEARNERS:
        errors = [summary[learner]["single_view_error"] for summary in summaries]
        details.append(f"`{learner}` errs on {min(errors):.3f} to {max(errors):.3f}.")
    for summary in failed:
        reported = ", ".join(f"`{name}`" for name in summary["problems"]) or "nothing"
        details.append(f"Seed {summary['seeds'][0]} does not pass, and reports {reported}.")
    silent = [summary for summary in failed if not summary["problems"]]
    return Measurement(
        [estimates.exact(len(summaries) - len(failed)), estimates.exact(len(silent))],
        seed_range(SEEDS),
        " ".join(details),
    )
