from paper_checks._check import Outcome, interval
from paper_checks._networks import gains, scores, where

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


def measure():
    name, measured = "student, Angular-KD", "test accuracy %"
    holds, text = gains("distillation", measured, [(name, "student, KD"), (name, "student, TeKAP")])
    levels = ", ".join(
        f"{model.removeprefix('student, ')} {interval(values, 2)}"
        for model, values in scores("distillation", measured).items()
        if model.startswith("student")
    )
    return Outcome(holds, f"{text}. Students: {levels} ({where('distillation')}).", CAUSE)
