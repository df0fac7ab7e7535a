"""The ensemble's student."""

from paper_checks import _multiview as runs
from paper_checks._check import Outcome

SOURCE = runs.SOURCE
CLAIM = "One model distilled from the ensemble has a test error of at most 0.001 mu."
PREDICTION = "Training accuracy 100%, total test error at most 0.001 mu."


def measure():
    figures, text = runs.rates("distilled")
    return Outcome(figures["train_accuracy"] == 1 and figures["error_over_mu"] <= 0.001, text)
