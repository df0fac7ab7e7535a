"""The head's geometry when it is regularised as the DUFM is."""

from paper_checks.check import Outcome
from paper_checks.papers.low_rank_on_images import _head_ranks
from paper_checks.shared import sources

SOURCE = sources.LOW_RANK_ON_IMAGES
CLAIM = (
    "Under DUFM-like regularisation, the head of a ResNet-20 collapses within classes, to class "
    "means of low rank."
)
PREDICTION = _head_ranks.PREDICTION


def measure() -> Outcome:
    return _head_ranks.collapses_to_low_rank("DUFM-like")
