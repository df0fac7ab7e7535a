"""Small students of one teacher, by three methods of distillation."""

from paper_checks.check import Outcome
from paper_checks.shared.image_runs import DISTILLATION
from paper_checks.shared.wording import interval

SOURCE = "Angular-KD, arXiv 2510.22480"
CLAIM = "Angular-KD gives a better student than plain distillation and than TeKAP."
PREDICTION = (
    "With three learning rates tried for each method, both gains have a 95% interval above 0."
)
CAUSE = (
    "Angular-KD has the highest mean, but the differences are within the spread between seeds. "
    "This preset cannot rank the methods: even a real ensemble does not improve its small "
    "student."
)

MEASURE = "test accuracy %"


def measure() -> Outcome:
    pairs = [("student, Angular-KD", "student, KD"), ("student, Angular-KD", "student, TeKAP")]
    gains = DISTILLATION.gains(MEASURE, pairs)
    students = [
        f"{model.removeprefix('student, ')} {interval(accuracy, 2)}"
        for model, accuracy in DISTILLATION.scores(MEASURE).items()
        if model.startswith("student")
    ]
    return Outcome(
        gains.are_clear,
        f"{gains.text}. Students: {', '.join(students)} ({DISTILLATION.setting}).",
        CAUSE,
    )
