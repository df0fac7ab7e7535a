"""Ordinary distillation at several temperatures."""

from itertools import pairwise

from paper_checks import estimates
from paper_checks.check import Measurement
from paper_checks.shared import history, multiview_controls, sources
from paper_checks.shared.multiview_controls import SEEDS, SETTING, TEMPERATURES, errors_of
from paper_checks.shared.wording import interval, seed_range
from paper_checks.verdicts import above

SOURCE = sources.MULTIVIEW
CLAIM = "A higher temperature amplifies the dark knowledge, and strengthens the transfer."
SETUP = f"{multiview_controls.SETUP} The students learn from the ensemble by ordinary distillation."
PREDICTIONS = {
    f"Fall in the single-view error from T = {colder} to {hotter}": above(0)
    for colder, hotter in pairwise(TEMPERATURES)
}
AFTER_A_MISS = history.NO_MISS
TUNING = history.MULTIVIEW_TUNING
CAUSE = "At T = 100 almost no error is left, so five seeds cannot show a further fall."


def measure() -> Measurement:
    errors = [errors_of(f"T={temperature}").single_view for temperature in TEMPERATURES]
    return Measurement(
        [estimates.mean(colder - hotter, 3) for colder, hotter in pairwise(errors)],
        seed_range(SEEDS),
        f"The errors are {', '.join(interval(by_seed) for by_seed in errors)}. The teacher's "
        f"logits are {SETTING.teacher_scale:g} times its members' mean.",
    )
