"""A contrast: an ensemble of students."""

import numpy as np

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.multiview_controls import SEEDS, errors_of
from paper_checks.shared.wording import interval, seed_range

SOURCE = sources.MULTIVIEW
CLAIM = "An ensemble of distilled students gains little, because they have learned the same views."
PREDICTION = (
    "Joining four students lowers the single-view error by under 0.05, whether their teacher has "
    "16 members or 2. Joining four models trained on labels lowers it by over 0.3."
)

DESCRIPTIONS = {
    "students": "students of 16 members",
    "pair_students": "students of 2 members",
    "single": "models trained on labels",
}
SMALL_GAIN = 0.05
LARGE_GAIN = 0.3


def measure() -> Outcome:
    gains, parts = {}, []
    for variant, description in DESCRIPTIONS.items():
        alone = errors_of(variant).single_view
        joined = errors_of(f"{variant} together").single_view
        gains[variant] = np.mean(alone - joined)
        parts.append(f"{description} {interval(alone)} alone, {interval(joined)} joined")
    students_gain_little = max(gains["students"], gains["pair_students"]) < SMALL_GAIN
    return Outcome(
        students_gain_little and gains["single"] > LARGE_GAIN,
        f"{'; '.join(parts)}; {seed_range(SEEDS)}",
    )
