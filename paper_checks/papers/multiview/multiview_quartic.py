"""The four rates at q = 4, with every constant derived."""

from collapsetheory.multiview import Setting
from paper_checks.check import Measurement
from paper_checks.shared import history, multiview_runs, sources

SOURCE = sources.MULTIVIEW
CLAIM = f"With an activation of power 4, {multiview_runs.FOUR_RATES_CLAIM}"
SETUP = "The [multi-view model](multiview.md) with `power=4`, 20 classes and μ = 0.01."
PREDICTIONS = multiview_runs.FOUR_RATES
AFTER_A_MISS = history.NO_MISS
TUNING = history.MULTIVIEW_TUNING


def measure() -> Measurement:
    return multiview_runs.four_rates(Setting(power=4, data_seeds=6))
