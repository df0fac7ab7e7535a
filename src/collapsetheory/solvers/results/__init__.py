"""What training returns: its plan, its runs and their history, and the comparison with theory."""

from collapsetheory.solvers.results._comparison import (
    Comparison,
    compare,
    gram_matrices,
    known_solutions,
)
from collapsetheory.solvers.results._history import History
from collapsetheory.solvers.results._plan import Plan
from collapsetheory.solvers.results._runs import Runs, copy_back, copy_of
from collapsetheory.solvers.results._status import Status
from collapsetheory.solvers.results._summary import RunsSummary, Share

__all__ = [
    "Comparison",
    "History",
    "Plan",
    "Runs",
    "RunsSummary",
    "Share",
    "Status",
    "compare",
    "copy_back",
    "copy_of",
    "gram_matrices",
    "known_solutions",
]
