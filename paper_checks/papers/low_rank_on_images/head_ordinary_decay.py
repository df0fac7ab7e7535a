"""The head's geometry under the weight decay that people use."""

from paper_checks.check import Outcome
from paper_checks.papers.low_rank_on_images import _head_ranks
from paper_checks.shared import sources

SOURCE = sources.LOW_RANK_ON_IMAGES
CLAIM = (
    "Under ordinary weight decay too, the head collapses within classes, to class means of low "
    "rank."
)
PREDICTION = _head_ranks.PREDICTION


def measure() -> Outcome:
    return _head_ranks.collapses_to_low_rank("ordinary")
