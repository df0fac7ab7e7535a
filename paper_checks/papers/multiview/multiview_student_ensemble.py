"""A contrast: an ensemble of students."""

from collapsetheory._core.arrays import FloatArray
from paper_checks import estimates
from paper_checks.check import Measurement
from paper_checks.shared import history, margins, multiview_controls, sources
from paper_checks.shared.multiview_controls import SEEDS, errors_of
from paper_checks.shared.wording import interval, seed_range
from paper_checks.verdicts import at_most

TEACHERS = {"students": "16 members", "pair_students": "2 members"}  # by variant

SOURCE = sources.MULTIVIEW
CLAIM = "An ensemble of distilled students gains almost nothing over one of them."
SETUP = (
    f"{multiview_controls.SETUP} The paper sees this in real networks. Students of 16 members have "
    "no error left to remove, so students of 2 are tested too."
)
PREDICTIONS = {
    f"Fall in the single-view error as four students of {teacher} are joined": at_most(
        margins.MULTIVIEW_ERROR
    )
    for teacher in TEACHERS.values()
}
AFTER_A_MISS = history.NO_MISS
TUNING = history.MULTIVIEW_TOLERANCE_TUNING
CAUSE = (
    "It holds for the students of a large ensemble, as in the paper. Two members lack a quarter of "
    "the views. Each student wins a few of those in its own lottery, so joining them still helps."
)


def fall_when_joined(variant: str) -> FloatArray:
    """Return, by seed, how much lower the single-view error of a variant's ensemble is."""
    return errors_of(variant).single_view - errors_of(f"{variant} together").single_view


def measure() -> Measurement:
    return Measurement(
        [estimates.mean(fall_when_joined(variant), 3) for variant in TEACHERS],
        seed_range(SEEDS),
        f"Alone, students of 2 members have {interval(errors_of('pair_students').single_view)}. "
        f"Joining four models trained on labels removes {interval(fall_when_joined('single'))}.",
    )
