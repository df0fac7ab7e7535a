from paper_checks._check import Outcome
from paper_checks._networks import gains, where

SOURCE = "Allen-Zhu and Li (2023), experiments on real images"
CLAIM = "Distillation carries the ensemble's gain into one network of a member's size."
PREDICTION = "The gain over the members' mean accuracy has a 95% interval above 0."


def measure():
    pairs = [("ensemble distilled", "teacher, single")]
    holds, text = gains("distillation", "test accuracy %", pairs)
    return Outcome(holds, f"{text} ({where('distillation')}).")
