from paper_checks._check import Outcome
from paper_checks._networks import gains, where

SOURCE = "Allen-Zhu and Li (2023), experiments on real images"
CLAIM = "A network distilled from one other of its own size beats a network trained on labels."
PREDICTION = "The gain over the members' mean accuracy has a 95% interval above 0."
CAUSE = "The mean gain is positive, but five seeds cannot tell it from zero."


def measure():
    pairs = [("self-distilled", "teacher, single")]
    holds, text = gains("distillation", "test accuracy %", pairs)
    return Outcome(holds, f"{text} ({where('distillation')}).", CAUSE)
