"""Accuracy on images from a shifted domain."""

from paper_checks.check import Outcome
from paper_checks.papers.noise_injection import _node_gains
from paper_checks.shared import sources

SOURCE = sources.NOISE_INJECTION
CLAIM = "A noise injection node makes a network more robust to a domain shift."
PREDICTION = _node_gains.PREDICTION


def measure() -> Outcome:
    return _node_gains.beats_no_regulariser("domain shift %")
