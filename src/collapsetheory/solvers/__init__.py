"""Gradient descent on the DUFM, and the search for better constructions. These need torch."""

from collapsetheory._core.errors import require

require("torch", "torch")

from collapsetheory.solvers._atlas_builder import search_cell  # noqa: E402
from collapsetheory.solvers._local import LocalTest, local_minimum  # noqa: E402
from collapsetheory.solvers.descent._comparison import Comparison, compare, gram_matrices  # noqa: E402
from collapsetheory.solvers.descent._runs import History, Runs, Status  # noqa: E402
from collapsetheory.solvers.descent._train import train  # noqa: E402
from collapsetheory.solvers.discovery import AtlasFile, search  # noqa: E402

__all__ = [
    "AtlasFile",
    "Comparison",
    "History",
    "LocalTest",
    "Runs",
    "Status",
    "compare",
    "gram_matrices",
    "local_minimum",
    "search",
    "search_cell",
    "train",
]
