"""A contrast: an ensemble of students."""

from paper_checks import _multiview as runs
from paper_checks._check import Outcome, interval

SOURCE = runs.SOURCE
CLAIM = "An ensemble of distilled students gains little, because they have learned the same views."
PREDICTION = (
    "Joining four students lowers the single-view error by under 0.05, whether their teacher has "
    "16 members or 2. Joining four models trained on labels lowers it by over 0.3."
)


def measure():
    names = {
        "students": "students of 16 members",
        "pair_students": "students of 2 members",
        "single": "models trained on labels",
    }
    errors = {name: (runs.control(name)[0], runs.control(f"{name} together")[0]) for name in names}
    gains = {name: (alone - together).mean() for name, (alone, together) in errors.items()}
    parts = [
        f"{names[n]} {interval(a)} alone, {interval(b)} joined" for n, (a, b) in errors.items()
    ]
    return Outcome(
        bool(max(gains["students"], gains["pair_students"]) < 0.05 and gains["single"] > 0.3),
        "; ".join([*parts, runs.seeds()]),
    )
