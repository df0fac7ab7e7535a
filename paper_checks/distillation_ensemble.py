from paper_checks._check import Outcome
from paper_checks._networks import gains, where

SOURCE = "Allen-Zhu and Li (2023), experiments on real images"
CLAIM = (
    "An ensemble of networks that differ only in their seed beats its members, and beats their "
    "average trained directly."
)
PREDICTION = "With four members, both gains have a 95% interval above 0."


def measure():
    pairs = [
        ("teacher, ensemble", "teacher, single"),
        ("teacher, ensemble", "average trained directly"),
    ]
    holds, text = gains("distillation", "test accuracy %", pairs)
    return Outcome(holds, f"{text} ({where('distillation')}).")
