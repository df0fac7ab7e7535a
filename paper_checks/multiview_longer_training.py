"""A control: more steps on the labels."""

from paper_checks import _multiview as runs
from paper_checks._check import Outcome

SOURCE = runs.SOURCE
CLAIM = "Labels alone do not teach the second view, even with a student's steps added."
PREDICTION = "The single-view error falls by at most 0.05 from that of label training."


def measure():
    return Outcome(*runs.no_gain("longer"))
